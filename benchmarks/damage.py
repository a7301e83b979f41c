"""The quality of damage maps, on the model-labelled walls that were set aside.

    python benchmarks/damage.py MURALS INTACT...

MURALS holds the sources in labels/index.csv. INTACT are undamaged pictures, never trained on.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from tables import head, row

import napari_mural as nm
from napari_mural.stages.resample import resize
from napari_mural.training.folders import CRACK, UNSURE, labelled_crops, read_photo

LABELS = Path(__file__).parents[1] / "labels"
SCORES = ("Dice", "Precision", "Recall", "MAE", "IoU")


def damaged_crops(murals):
    return [crop for crop in labelled_crops(LABELS, murals, "score") if (crop.mask > UNSURE).any()]


def detect(photo, zoom, model):
    height, width = photo.shape[:2]
    chance = nm.detect_damage(resize(photo, round(height * zoom), round(width * zoom)), model=model)
    return resize(chance, height, width).clip(0, 1)


def report(name, pairs):
    scores = [nm.metrics.score_damage(chance, mask) for chance, mask in pairs]
    means = (float(np.mean([getattr(s, key.lower()) for s in scores])) for key in SCORES)
    row(name, len(scores), *means)


def without(kind, mask):
    """The mask with this kind of damage left out of the score."""
    return np.where(mask == kind, UNSURE, mask).astype(np.uint8)


def crack_recall(chance, mask):
    """A hairline that is one pixel off has no overlap, so within 2 pixels counts as found."""
    near = cv2.dilate((chance >= 0.5).astype(np.uint8), np.ones((5, 5), np.uint8))
    return near[mask == CRACK].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("murals", type=Path)
    parser.add_argument("intact", type=Path, nargs="+")
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    crops = damaged_crops(options.murals)
    pairs = [(detect(crop.photo, 1, options.model), crop.mask) for crop in crops]

    head("Crops", "Number", *SCORES)
    report("All with any damage", pairs)
    for name, low, high in (("Under 1%", 0, 0.01), ("1 to 5%", 0.01, 0.05), ("Over 5%", 0.05, 1)):
        report(f"{name} damaged", [p for p in pairs if low < (p[1] > UNSURE).mean() <= high])
    for name, kind, other in (("Losses", 255, CRACK), ("Cracks", CRACK, 255)):
        report(f"{name} alone", [(c, without(other, m)) for c, m in pairs if (m == kind).any()])
    for name, zoom in (("half", 0.5), ("twice", 2)):
        zoomed = [(detect(crop.photo, zoom, options.model), crop.mask) for crop in crops]
        report(f"All, at {name} the resolution", zoomed)

    cracks = [crack_recall(*pair) for pair in pairs if (pair[1] == CRACK).any()]
    print(f"\nCrack pixels found within 2 px: {np.mean(cracks):.1%}, on {len(cracks)} crops")
    flagged = [(detect(read_photo(p), 1, options.model) >= 0.5).mean() for p in options.intact]
    print(f"Flagged on {len(flagged)} intact paintings: {np.mean(flagged):.2%}")


if __name__ == "__main__":
    main()
