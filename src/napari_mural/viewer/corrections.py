"""What a person added to a mask or drawing, or took from it. No model's output is changed."""

from __future__ import annotations

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from napari_mural.records import Kind, Step
from napari_mural.stages.base import Stage
from napari_mural.viewer.canvas import Canvas

ADDED, REMOVED = 1, 2
VALUES: dict[Kind, tuple[float, float]] = {"damage": (1, 0), "drawing": (0, 255)}
"""The kinds that can be corrected, with the value of an added and of a removed pixel."""

_canvases: WeakKeyDictionary[Any, dict[str, Canvas]] = WeakKeyDictionary()


def canvases_on(source: Any) -> dict[str, Canvas]:
    """The corrections of what each stage makes of a layer. They outlive any one run."""
    return _canvases.setdefault(source, {})


def corrections_for(source: Any, stage: Stage, shape: tuple[int, ...]) -> Canvas | None:
    if stage.gives not in VALUES:
        return None
    canvases = canvases_on(source)
    # A taught map of damage takes over from the untaught one. Each class has its own.
    key = f"map of {getattr(stage, 'kind', 'damage')}" if stage.gives == "damage" else stage.name
    if key not in canvases or canvases[key].shape != shape:
        canvases[key] = Canvas(shape)
    return canvases[key]


def correct(pixels: np.ndarray, labels: np.ndarray, kind: Kind) -> None:
    """Change `pixels` in place."""
    for label, value in zip((ADDED, REMOVED), VALUES[kind], strict=True):
        pixels[labels == label] = value


def step_of(corrections: Canvas) -> Step:
    tiles = corrections.tiles().values()
    counts = {
        f"{name}_pixels": sum(int(np.count_nonzero(tile == label)) for tile in tiles)
        for name, label in (("added", ADDED), ("removed", REMOVED))
    }
    return Step(stage="corrected by hand", parameters=counts)
