from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import cv2
import numpy as np

from napari_mural.io.threads import for_each, silent
from napari_mural.pixels import Pixels, Window, grow, read, windows, within

if TYPE_CHECKING:
    import dask.array as da

Finish: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Given a finished tile and the source's pixels under it, returns the tile to keep."""


@dataclass(frozen=True)
class Operation:
    """A function from a tile to a tile of the same height and width.

    The tile reaches `halo` pixels past what is kept of it, except at the image's edge. Its origin
    and sides are multiples of `stride`. `function` must be picklable and leave its input alone.
    """

    function: Callable[[np.ndarray], np.ndarray]
    halo: int = 0
    stride: int = 1

    def __call__(self, tile: np.ndarray) -> np.ndarray:
        height, width = tile.shape[:2]
        below, right = -height % self.stride, -width % self.stride
        if below or right:
            tile = cv2.copyMakeBorder(tile, 0, below, 0, right, cv2.BORDER_REFLECT)
        return self.function(tile)[:height, :width]


@dataclass(frozen=True)
class Tiled:
    """A chain of operations on `source`, evaluated on one grid anchored at the image's origin.

    A tile's pixels therefore never depend on chunking, view, order or number of workers.
    """

    source: Pixels
    operations: tuple[Operation, ...]
    dtype: np.dtype
    channels: tuple[int, ...] = ()
    side: int = 1024
    finish: Finish | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.source.shape[:2], *self.channels)

    def windows(self) -> Iterator[Window]:
        return windows(self.shape, self.side)

    def reach(self, window: Window) -> Window:
        """The part of the source that the tile at `window` is made from."""
        return self._trail(window)[0]

    def tile(self, window: Window, pixels: np.ndarray | None = None) -> np.ndarray:
        """Compute one of `windows()`. `pixels` is the source at `reach(window)`, if at hand."""
        trail = self._trail(window)
        tile = pixels = read(self.source, trail[0]) if pixels is None else pixels
        for operation, given, kept in zip(self.operations, trail, trail[1:], strict=False):
            tile = operation(tile)[within(kept, given)]
        if self.finish:
            tile = self.finish(tile, pixels[within(window, trail[0])])
        return np.ascontiguousarray(tile)

    def to_numpy(self) -> np.ndarray:
        """Compute every tile now, on this machine."""
        result = np.empty(self.shape, self.dtype)

        def fill(window: Window) -> None:
            result[window] = self.tile(window)

        if max(self.shape[:2]) <= self.side:
            fill(*self.windows())
        else:
            for_each(fill, self.windows(), silent)
        return result

    def to_dask(self) -> da.Array:
        """A lazy array with one chunk, and one task, for each tile."""
        from napari_mural.tiling.graph import tile_graph

        return tile_graph(self)

    def _trail(self, window: Window) -> list[Window]:
        """The window that each operation needs, and last `window` itself."""
        trail = [window]
        for operation in reversed(self.operations):
            trail.insert(0, grow(trail[0], operation.halo, self.shape, operation.stride))
        return trail
