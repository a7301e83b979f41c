"""The napari layer that paints on a canvas."""

from __future__ import annotations

from math import prod
from typing import Any
from weakref import ref

import numpy as np
from napari.layers import Labels
from napari.layers._multiscale_data import MultiScaleData
from napari.utils.notifications import show_warning

from napari_mural.io.pyramid import shape_at
from napari_mural.pixels import (
    corner,
    grow,
    window_of,
)
from napari_mural.viewer.canvas import Canvas, pixel_at
from napari_mural.viewer.layers import placement_of

_FILL_REACH = 2048


class _Level:
    dtype, ndim = Canvas.dtype, 2

    def __init__(self, canvas: Canvas, level: int) -> None:
        self.canvas, self.level = canvas, level
        self.shape = shape_at(canvas.shape, level)
        self.size = prod(self.shape)

    def __getitem__(self, key: Any) -> np.ndarray:
        window = window_of(key, self.shape)
        return self.canvas.read(window, self.level) if window else np.asarray(self)[key]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self[:, :]


class _Levels(MultiScaleData):
    """A number picks a level, as napari's screen expects. Its brush indexes the canvas itself."""

    def __init__(self, canvas: Canvas) -> None:
        self.canvas = canvas
        super().__init__([canvas, *(_Level(canvas, each) for each in range(1, canvas.levels))])

    def __getitem__(self, key: Any) -> Any:
        return self.canvas[key] if isinstance(key, tuple) else super().__getitem__(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self.canvas[key] = value

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.canvas, dtype)


class CanvasLayer(Labels):
    """A Labels layer that shows a pyramid and paints at full resolution.

    napari reads a plain Labels layer whole and thins it to fit one texture, and will not paint on
    a multiscale one. It has no public way round either, hence the private methods replaced here.
    """

    _type_string = "labels"
    _block_history = False
    _updated_slice: tuple[slice, ...] | None

    def __init__(self, canvas: Canvas, over: Any = None, **options: Any) -> None:
        """The layer lies exactly on the layer `over`, and moves with it."""
        self.canvas = canvas
        placement = {} if over is None else placement_of(over)
        super().__init__(_Levels(canvas), multiscale=True, cache=False, **placement | options)
        canvas.edited.connect(self._edited)
        self._over = None if over is None else ref(over)
        for name in placement:
            getattr(over.events, name).connect(self._move)

    @property
    def over(self) -> Any:
        return self._over and self._over()

    def refresh(self, *args: Any, **options: Any) -> None:
        # napari keeps the coarsest level for good.
        self._reset_thumbnail_level_data()
        super().refresh(*args, **options)
        if not self._block_history:
            self.canvas.commit()

    def fill(self, coord: Any, new_label: int, refresh: bool = True) -> None:
        """Fill an enclosed area near the click. napari's own fill would read the whole wall."""
        from skimage.segmentation import flood

        row, column = (round(float(each)) for each in coord)
        height, width = self.canvas.shape
        if not (0 <= row < height and 0 <= column < width):
            return
        window = grow(pixel_at((row, column)), _FILL_REACH, self.canvas.shape)
        top, left = corner(window)
        area = flood(self.canvas[window], (row - top, column - left), connectivity=1)
        edges = (area[0], area[-1], area[:, 0], area[:, -1])
        cut = (top > 0, window[0].stop < height, left > 0, window[1].stop < width)
        if any(edge.any() and inner for edge, inner in zip(edges, cut, strict=True)):
            show_warning("That area is open or too large to fill: close its outline, or split it.")
        else:
            self._paint_region_with_mask(window, area, new_label, [0, 1], refresh)

    def _move(self) -> None:
        for name, value in placement_of(self.over).items():
            setattr(self, name, value)

    def _edited(self) -> None:
        # napari announces a stroke, but neither its undoing nor a script's edit.
        self.events.paint(value=[])

    def _ensure_int_labels(self, data: Any) -> Any:
        return data

    def _reset_editable(self) -> None:
        self.editable = True

    def _get_value(self, position: Any) -> Any:
        place = np.round(position[-2:]).astype(int)
        inside = (place >= 0).all() and (place < self.canvas.shape).all()
        return int(self.canvas[tuple(place)]) if inside else None

    def _refresh_caches_from_region(self, *_: Any) -> None:
        """What is shown may be any part of any level, so it is read anew."""

    def _partial_labels_refresh(self) -> None:
        if self._updated_slice is not None:
            self._updated_slice = None
            self.refresh(extent=False, thumbnail=False, highlight=False)

    def _commit_staged_history(self) -> None:
        super()._commit_staged_history()
        self.canvas.commit()
