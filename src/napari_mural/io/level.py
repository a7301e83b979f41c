"""One resolution of a file as an array: upright, in RGB, and able to travel to a worker."""

from collections.abc import Callable
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from napari_mural.pixels import Pixels, Window, read

# For each EXIF orientation: swap the axes, then flip the rows, then flip the columns.
_TURNS = {
    2: (False, False, True),
    3: (False, True, True),
    4: (False, True, False),
    5: (True, False, False),
    6: (True, False, True),
    7: (True, True, True),
    8: (True, True, False),
}


class Level:
    """Sliced like a NumPy array, with integers and slices. Only that window is decoded."""

    ndim = 3

    def __init__(
        self, path: Path, token: str, pixels: Pixels, orientation: int, reopen: Callable[[], Pixels]
    ) -> None:
        self.path, self.token = path, token
        self._swap, *self._flips = _TURNS.get(orientation, (False, False, False))
        height, width, channels = pixels.shape
        self.shape = (*((width, height) if self._swap else (height, width)), max(channels, 3))
        self.dtype = pixels.dtype
        self._pixels: Pixels | None = pixels
        self._reopen = reopen

    @property
    def size(self) -> int:
        return prod(self.shape)

    def __dask_tokenize__(self) -> object:
        return self.token, self.shape

    def __getstate__(self) -> dict[str, Any]:
        # A worker opens the file for itself, so no pixels cross the network.
        return self.__dict__ | {"_pixels": None}

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __getitem__(self, key: Any) -> np.ndarray:
        keys = list(key) if isinstance(key, tuple) else [key]
        gap = keys.index(...) if ... in keys else len(keys)
        keys[gap : gap + 1] = [slice(None)] * (3 - len(keys) + (gap < len(keys)))
        (rows, down), (columns, across) = map(_span, keys[:2], self.shape[:2])
        if rows.start == rows.stop or columns.start == columns.stop:
            shape = (rows.stop - rows.start, columns.stop - columns.start, self.shape[2])
            return np.empty(shape, self.dtype)[down, across, keys[2]]
        return self._read((rows, columns))[down, across, keys[2]]

    def _read(self, window: Window) -> np.ndarray:
        pixels = self._reopen() if self._pixels is None else self._pixels
        rows, columns = (
            slice(size - span.stop, size - span.start) if flip else span
            for span, size, flip in zip(window, self.shape, self._flips, strict=False)
        )
        tile = read(pixels, (columns, rows) if self._swap else (rows, columns))
        tile = tile.swapaxes(0, 1) if self._swap else tile
        tile = np.flip(tile, tuple(axis for axis, flip in enumerate(self._flips) if flip))
        # Always a copy, so that no caller can write to what is kept in memory.
        return np.concatenate([tile] * 3, axis=2) if tile.shape[2] == 1 else tile.copy()


def _span(key: int | slice, size: int) -> tuple[slice, int | slice]:
    """The run of pixels that `key` touches, and how to pick from that run."""
    chosen = range(size)[key]
    if isinstance(chosen, int):
        return slice(chosen, chosen + 1), 0
    if not chosen:
        return slice(0, 0), slice(None)
    low, high = sorted((chosen[0], chosen[-1]))
    return slice(low, high + 1), slice(None, None, chosen.step)
