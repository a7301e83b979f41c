"""A sparse array of labels the size of a wall, and the layer that paints on it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import ceil, log2, prod
from typing import Any
from uuid import uuid4
from weakref import ref

import numpy as np
from napari.layers import Labels
from napari.layers._multiscale_data import MultiScaleData
from napari.utils.notifications import show_warning
from psygnal import Signal

from napari_mural.io.pyramid import shape_at, window_at, window_under
from napari_mural.pixels import (
    Window,
    corner,
    extent,
    grow,
    overlap,
    paste,
    tiles_under,
    window_of,
    within,
)
from napari_mural.viewer import pyramid
from napari_mural.viewer.layers import placement_of

SIDE = 256
_MOST_LEVELS = 9
"""At the last of these a tile is one pixel."""
Corner = tuple[int, int]
_FILL_REACH = 2048


class Canvas:
    """Labels from 0 to 255, of which only the tiles that hold paint take memory.

    A tile is replaced and never changed, so `snapshot` is cheap and safe for other threads.
    """

    edited = Signal(set)
    """The corners of the tiles that changed, once for each stroke, undo or redo."""
    dtype = np.dtype(np.uint8)
    ndim = 2

    def __init__(
        self, shape: tuple[int, ...], tiles: Mapping[Corner, np.ndarray] | None = None
    ) -> None:
        self.shape = (int(shape[0]), int(shape[1]))
        self.size = prod(self.shape)
        self.levels = min(max(ceil(log2(max(self.shape) / 1024)) + 1, 2), _MOST_LEVELS)
        self._pyramids: dict[Corner, list[np.ndarray]] = {}
        self._uncommitted: set[Corner] = set()
        self.token = 0
        """Equal only for equal paint, and 0 for none."""
        for start, tile in (tiles or {}).items():
            self._put(start, tile)

    def tiles(self) -> dict[Corner, np.ndarray]:
        """The painted tiles, read-only, by their upper left corners."""
        return {start: levels[0] for start, levels in self._pyramids.items()}

    def painted(self) -> list[Window]:
        """The windows of the painted tiles, row by row."""
        return [self._window(start) for start in sorted(self._pyramids)]

    def snapshot(self) -> Canvas:
        copy = Canvas(self.shape)
        copy._pyramids, copy.token = dict(self._pyramids), self.token
        return copy

    def commit(self) -> None:
        """End an edit. The layer calls this; so should a script that assigns to the canvas."""
        corners, self._uncommitted = self._uncommitted, set()
        if corners:
            self.edited.emit(corners)

    def read(self, window: Window, level: int = 0) -> np.ndarray:
        """A window of a level, where each pixel is the highest label under it."""
        if level >= self.levels:
            return pyramid.halve_labels(self.read(window_under(window, 1), level - 1))
        labels = np.zeros(extent(window), self.dtype)
        for tile, levels in self._under(window_under(window, level)):
            place = window_at(tile, level)
            paste(labels, window, levels[level], place)
        return labels

    def __getitem__(self, key: Any) -> Any:
        window, inside = self._locate(key)
        return self.read(window)[inside]

    def __setitem__(self, key: Any, value: Any) -> None:
        window, inside = self._locate(key)
        labels = self.read(window)
        labels[inside] = value
        for place in tiles_under(window, self.shape, SIDE):
            tile, shared = self.read(place), overlap(place, window)
            old, new = tile[within(shared, place)], labels[within(shared, window)]
            if not np.array_equal(old, new):
                old[:] = new
                self._put(corner(place), tile)
                self._uncommitted.add(corner(place))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:, :], dtype)

    def _locate(self, key: Any) -> tuple[Window, Any]:
        """The window that holds all that `key` picks, and the same key for that window."""
        keys = [each for each in (key if isinstance(key, tuple) else (key,)) if each is not ...]
        keys += [slice(None)] * (2 - len(keys))
        if window := window_of(tuple(keys), self.shape):
            return window, ...
        spans, inside = [], []
        for each, size in zip(keys, self.shape, strict=True):
            picked = np.arange(size)[each]
            start, stop = (int(picked.min()), int(picked.max()) + 1) if picked.size else (0, 0)
            spans.append(slice(start, stop))
            inside.append(np.s_[:: each.step] if isinstance(each, slice) else picked - start)
        return (spans[0], spans[1]), tuple(inside)

    def _window(self, start: Corner) -> Window:
        return next(tiles_under(_pixel(start), self.shape, SIDE))

    def _under(self, window: Window) -> Iterator[tuple[Window, list[np.ndarray]]]:
        rows, columns = window
        for (top, left), levels in list(self._pyramids.items()):
            if rows.start - SIDE < top < rows.stop and columns.start - SIDE < left < columns.stop:
                height, width = levels[0].shape
                yield np.s_[top : top + height, left : left + width], levels

    def _put(self, start: Corner, tile: np.ndarray) -> None:
        if tile.any():
            levels = [np.array(tile, self.dtype)]
            levels[0].flags.writeable = False
            while len(levels) < self.levels:
                levels.append(pyramid.halve_labels(levels[-1]))
            self._pyramids[start] = levels
        else:
            self._pyramids.pop(start, None)
        self.token = uuid4().int if self._pyramids else 0


def _pixel(place: Corner) -> Window:
    return np.s_[place[0] : place[0] + 1, place[1] : place[1] + 1]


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
        window = grow(_pixel((row, column)), _FILL_REACH, self.canvas.shape)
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
