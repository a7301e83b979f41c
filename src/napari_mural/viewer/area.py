"""The part of a layer that is scored: a window, or the inside of a drawn shape."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from napari_mural.errors import MuralError
from napari_mural.pixels import Window, corner, extent
from napari_mural.viewer.demand import window_around

_CLOSED = ("rectangle", "ellipse", "polygon")
_ELLIPSE_SIDES = 360


@dataclass(frozen=True)
class Area:
    """With an outline it is a mask of its window, set where a pixel's centre is inside."""

    window: Window
    outline: tuple[tuple[float, ...], ...] = ()
    """Rows and columns, counted from the window's corner."""

    dtype = np.dtype(bool)

    @property
    def shape(self) -> tuple[int, ...]:
        return extent(self.window)

    def __getitem__(self, part: Window) -> np.ndarray:
        # A pixel is inside if the outline crosses its row an odd number of times before it.
        height, width = extent(part)
        starts = np.subtract(self.outline, corner(part))
        (y0, x0), (y1, x1) = starts.T, np.roll(starts, -1, axis=0).T
        rows = np.arange(height)[:, None]
        row, side = np.nonzero((y0 <= rows) != (y1 <= rows))
        x = x0[side] + (row - y0[side]) * (x1 - x0)[side] / (y1 - y0)[side]
        crossings = np.zeros((height, width + 1), bool)
        np.logical_xor.at(crossings, (row, np.ceil(x).clip(0, width).astype(int)), True)
        return np.logical_xor.accumulate(crossings[:, :-1], axis=1)


def drawn_area(viewer: Any, layer: Any) -> Area:
    """The selected, or else the last, closed shape in the topmost Shapes layer that has one."""
    for shapes in reversed(viewer.layers):
        types = getattr(shapes, "shape_type", ())
        if closed := [n for n, name in enumerate(types) if name in _CLOSED]:
            chosen = max(set(closed).intersection(shapes.selected_data) or closed)
            world = [shapes.data_to_world(point) for point in shapes.data[chosen]]
            points = np.array([layer.world_to_data(point) for point in world])
            if types[chosen] == "ellipse":
                points = _ellipse_in(points)
            window = window_around(layer, points)
            return Area(window, tuple(map(tuple, (points - corner(window)).tolist())))
    raise MuralError("Draw a rectangle, an ellipse or a polygon in a Shapes layer.")


def _ellipse_in(corners: np.ndarray) -> np.ndarray:
    """napari keeps an ellipse as the four corners of its box."""
    angles = np.linspace(0, 2 * np.pi, _ELLIPSE_SIDES, endpoint=False)
    axes = (corners[[1, 3]] - corners[0]) / 2
    return corners.mean(axis=0) + np.column_stack([np.cos(angles), np.sin(angles)]) @ axes
