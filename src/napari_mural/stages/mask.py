"""From the chance of damage to a mask."""

from dataclasses import replace
from functools import partial

import numpy as np

from napari_mural.errors import MuralError
from napari_mural.records import Step
from napari_mural.stages.base import Plan
from napari_mural.tiling import Operation

THRESHOLD = 0.5


def check_threshold(threshold: float) -> None:
    if not 0 < threshold <= 1:
        raise MuralError(f"threshold={threshold:g}: give a chance above 0 and up to 1.")


def as_mask(chance: Plan, threshold: float = THRESHOLD) -> Plan:
    """A damage map as uint8: 255 where the chance is at least `threshold`, else 0."""
    check_threshold(threshold)
    operations = (*chance.tiles.operations, Operation(partial(mark, threshold)))
    steps = (*chance.record.steps, threshold_step(threshold))
    return Plan(
        replace(chance.tiles, operations=operations, dtype=np.dtype(np.uint8)),
        chance.record.model_copy(update={"steps": steps}),
    )


def mark(threshold: float, chance: np.ndarray) -> np.ndarray:
    return (chance >= threshold) * np.uint8(255)


def threshold_step(threshold: float) -> Step:
    return Step(stage="threshold", parameters={"threshold": threshold})
