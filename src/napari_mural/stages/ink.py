"""From a drawing on paper to its ink alone."""

from dataclasses import replace
from functools import partial

import numpy as np

from napari_mural.stages.base import Plan
from napari_mural.tiling.engine import Finish


def as_ink(drawing: Plan) -> Plan:
    """Black RGBA, as opaque as the drawing is dark."""
    tiles = drawing.tiles
    return replace(drawing, tiles=replace(tiles, channels=(4,), finish=partial(_ink, tiles.finish)))


def _ink(finish: Finish | None, drawing: np.ndarray, source: np.ndarray) -> np.ndarray:
    ink = np.zeros((*drawing.shape, 4), np.uint8)
    ink[..., 3] = 255 - (finish(drawing, source) if finish else drawing)
    return ink
