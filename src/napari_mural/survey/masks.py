"""What counts as damage in a mask that is to be surveyed."""

from dataclasses import replace
from typing import Literal

import numpy as np

from napari_mural.errors import MuralError
from napari_mural.metrics.forms import HALF, UNSURE, Plane, read_mask, sample_tones
from napari_mural.pixels import ImageLike
from napari_mural.records import record_of
from napari_mural.tones import clear_transparent

Shade = Literal["white", "black"]


def damaged_pixels(image: ImageLike, subject: str, damage_is: Shade | None = None) -> Plane:
    """A boolean view of a mask or of chances. Unsure pixels, at mid-grey, are left out."""
    plane = read_mask(image, subject, strict=True)
    margin, notes = 0, []
    if record_of(image).kind != "damage" and plane.source.dtype.kind in "ui":
        tones = sample_tones(plane)
        white = tones[HALF + 1 :].sum()
        if damage_is is None and plane.notes and white > 0.8 and tones[:HALF].any():
            raise MuralError(
                f"{subject} is {white:.0%} white, so its damage may be the black part: "
                "say which, with --damage-is white or black (damage_is= in Python)."
            )
        # Chances and soft edges pass through 128 too, but do not pile up there.
        if tones[HALF] > 10 * np.median(tones[HALF - UNSURE : HALF + UNSURE]):
            margin = UNSURE + 1
            notes.append(f"{subject} has mid-grey parts, which mean unsure and were left out.")

    def damaged(tile: np.ndarray) -> np.ndarray:
        grey = plane.flatten(tile)
        if damage_is == "black":
            return clear_transparent(0, grey < HALF - margin, tile)
        return grey >= HALF + margin

    doubts = () if damage_is else plane.notes
    return replace(plane, flatten=damaged, dtype=np.dtype(bool), notes=(*doubts, *notes))
