"""What the screen shows where a result is still to come."""

from contextlib import suppress

import cv2
import numpy as np

from napari_mural.errors import MuralError
from napari_mural.io.level import Level
from napari_mural.io.pyramid import window_at, window_under
from napari_mural.pixels import Window, extent
from napari_mural.tones import to_drawing
from napari_mural.viewer import pyramid
from napari_mural.viewer.result import Result

_COARSER = 3


def backdrop(result: Result, window: Window, level: int) -> np.ndarray:
    """A blurred, grey ghost of the photograph: enough to find one's way, and like no result."""
    shape = (*extent(window), *result.shape[2:])
    canvas = np.zeros(shape, result.dtype)
    if result.record.kind not in ("enhanced", "drawing") or not canvas.size:
        return canvas
    canvas[:] = 200
    # This runs on the GUI thread, where any other source might have to be computed.
    at_hand = isinstance(result.source.exact, np.ndarray | Level)
    if at_hand and result.missing(window_under(window, level), level):
        coarse = pyramid.Reduced(result.source.levels, level + _COARSER)
        # A source that cannot be read is reported by the tiles.
        with suppress(MuralError):
            ghost = 150 + to_drawing(coarse[window_at(window, _COARSER)]) // 3
            ghost = cv2.resize(ghost, shape[1::-1])
            return ghost if len(shape) == 2 else cv2.cvtColor(ghost, cv2.COLOR_GRAY2RGB)
    return canvas
