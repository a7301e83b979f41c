"""Scores in words, for widgets and commands."""

from dataclasses import asdict
from typing import Any, NamedTuple


class Reading(NamedTuple):
    name: str
    text: str
    explanation: str


_SCORE = "{:.3f}"
_READINGS = {
    "DrawingScore": {
        "f_score": ("F", _SCORE, "Agreement of the strokes with the reference, within 3 pixels."),
        "precision": ("Precision", _SCORE, "The part of the drawn line that the reference has."),
        "recall": ("Recall", _SCORE, "The part of the reference's line that was drawn."),
        "ssim": ("SSIM", _SCORE, "Likeness to the reference. Blank paper scores well too."),
        "tc": ("TC", _SCORE, "Cleanness: 1 is a blank page, and hand tracings score about 0.94."),
        "lci": ("LCI", _SCORE, "How unbroken the lines are. Hand tracings score about 0.65."),
        "q": ("Q", _SCORE, "The mean of SSIM, TC and LCI."),
        "stroke_length": ("Stroke length", "{:,.0f} px", "The length of all strokes together."),
    },
    "DamageScore": {
        "dice": ("Dice", _SCORE, "Overlap of the flagged damage with the reference; 1 is exact."),
        "precision": ("Precision", _SCORE, "The part of what is flagged that the reference has."),
        "recall": ("Recall", _SCORE, "The part of the reference's damage that is flagged."),
        "mae": ("MAE", _SCORE, "The mean error of the chance of damage; 0 is exact."),
        "iou": ("IoU", _SCORE, "The area that both call damage, over the area that either does."),
        "share": ("Damaged share", "{:.2%}", "The part of the area that is flagged as damage."),
        "regions": ("Regions", "{:,.0f}", "The number of separate patches of damage."),
    },
    "EnhancementScore": {
        "contrast": ("Contrast", "{:.1f}", "Grey levels between a pixel and its surroundings."),
        "edge_strength": ("Edge strength", "{:.1f}", "The mean change in grey levels per pixel."),
    },
}


def readout(score: Any) -> list[Reading]:
    """Each figure that a score holds, the most telling first, then any notes on its inputs."""
    values = asdict(score)
    readings = []
    for key, (name, form, explanation) in _READINGS[type(score).__name__].items():
        figures = [values.get(field) for field in (key, f"{key}_before", f"{key}_after")]
        if text := " → ".join(form.format(figure) for figure in figures if figure is not None):
            readings.append(Reading(name, text, explanation))
    notes = values.get("notes", ())
    return readings + [
        Reading("Note", note, "Check that this is what you meant.") for note in notes
    ]
