"""The scores of a damage map."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from napari_mural.io import Progress
from napari_mural.metrics.components import Census, Pieces, find_pieces
from napari_mural.metrics.forms import damage_planes, sure_and_damaged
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
    chance: ImageLike, reference: ImageLike | None = None, *, progress: Progress | None = None
) -> DamageScore:
    """Score chances or a mask of any size, at 0.5. Mid-grey in the reference is left out."""
    planes = damage_planes(chance, reference)
    sums: Counter[str] = Counter()
    census = Census()
    for found, pieces in sweep(_measure, planes, progress=progress):
        sums.update(found)
        census.add(pieces)
    size = planes[0].shape[0] * planes[0].shape[1]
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


def _measure(tile: Tile) -> tuple[dict, Pieces]:
    chance = tile.planes[0]
    flagged = chance >= 0.5
    sums: dict[str, float] = {}
    if len(tile.planes) == 2:
        sure, true = sure_and_damaged(tile.planes[1])
        counted = {"sure": sure, "true": true, "flagged": flagged & sure, "both": flagged & true}
        sums = {name: int(np.count_nonzero(mask)) for name, mask in counted.items()}
        sums["error"] = float((np.abs(chance - true) * sure).sum(dtype=float))
    return sums, find_pieces(flagged, tile.window)[1]
