"""A sparse array of labels the size of a wall."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import ceil, log2, prod
from typing import Any
from uuid import uuid4

import numpy as np
from psygnal import Signal

from napari_mural.io.pyramid import window_at, window_under
from napari_mural.pixels import (
    Window,
    corner,
    extent,
    overlap,
    paste,
    tiles_under,
    window_of,
    within,
)
from napari_mural.viewer import pyramid

SIDE = 256
_MOST_LEVELS = 9
"""At the last of these a tile is one pixel."""
Corner = tuple[int, int]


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
        return next(tiles_under(pixel_at(start), self.shape, SIDE))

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


def pixel_at(place: Corner) -> Window:
    return np.s_[place[0] : place[0] + 1, place[1] : place[1] + 1]
