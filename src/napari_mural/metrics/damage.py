"""The scores of a damage map."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from napari_mural.io import Progress
from napari_mural.metrics.components import Census, Pieces, find_pieces
from napari_mural.metrics.forms import (
    Plane,
    check_scored,
    damage_planes,
    scored_pixels,
    sure_and_damaged,
)
from napari_mural.metrics.sweep import Tile, sweep
from napari_mural.pixels import ImageLike


@dataclass(frozen=True)
class DamageScore:
    """Those that need a reference are None without one."""

    share: float
    """The part of the image that is flagged. Judge by this where the reference has no damage."""
    regions: int
    dice: float | None = None
    precision: float | None = None
    recall: float | None = None
    mae: float | None = None
    iou: float | None = None
    reference_share: float | None = None
    """The part of the image that the reference calls damage."""
    notes: tuple[str, ...] = ()
    """What to know before trusting the figures."""


def score_damage(
    chance: ImageLike,
    reference: ImageLike | None = None,
    *,
    inside: ImageLike | None = None,
    progress: Progress | None = None,
) -> DamageScore:
    """Score chances or a mask of any size, at 0.5. Mid-grey in the reference is left out.

    With the mask `inside`, only its white part is scored.
    """
    planes = damage_planes(chance, reference)
    sums: Counter[str] = Counter()
    census = Census()
    measure = partial(_measure, scored_pixels(inside, planes[0].shape))
    for found, pieces in sweep(measure, planes, progress=progress):
        sums.update(found)
        census.add(pieces)
    check_scored(size := sums["scored"])
    notes = tuple(note for plane in planes for note in plane.notes)
    score = DamageScore(census.area / size, census.count_and_largest()[0], notes=notes)
    if reference is None:
        return score
    both, flagged, true = sums["both"], sums["flagged"], sums["true"]
    return replace(
        score,
        dice=2 * both / (flagged + true) if flagged + true else 1.0,
        precision=both / flagged if flagged else float(not true),
        recall=both / true if true else float(not flagged),
        mae=sums["error"] / max(sums["sure"], 1),
        iou=both / (flagged + true - both) if flagged + true else 1.0,
        reference_share=true / size,
    )


def _measure(scored: Plane, tile: Tile) -> tuple[dict, Pieces]:
    chance, inside = tile.planes[0], scored[tile.reach]
    flagged = (chance >= 0.5) & inside
    sums: dict[str, float] = {"scored": int(np.count_nonzero(inside))}
    if len(tile.planes) == 2:
        sure, true = (mask & inside for mask in sure_and_damaged(tile.planes[1]))
        counted = {"sure": sure, "true": true, "flagged": flagged & sure, "both": flagged & true}
        sums |= {name: int(np.count_nonzero(mask)) for name, mask in counted.items()}
        sums["error"] = float((np.abs(chance - true) * sure).sum(dtype=float))
    return sums, find_pieces(flagged, tile.window)[1]
