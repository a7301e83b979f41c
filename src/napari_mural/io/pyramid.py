"""Coarser copies of an image, each half the size of the last."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from napari_mural.io.blocks import TileFolder
from napari_mural.io.threads import Progress, for_each, share
from napari_mural.pixels import Pixels, Window, overlap, read, whole, windows

SIDE = 512
"""The side of a stored tile."""


@dataclass(frozen=True)
class Halved:
    """Each pixel is the mean of two by two."""

    finer: Pixels

    @property
    def shape(self) -> tuple[int, ...]:
        return _half(self.finer.shape)

    @property
    def dtype(self) -> np.dtype:
        return self.finer.dtype

    def __getitem__(self, window: Window) -> np.ndarray:
        rows, columns = (slice(2 * span.start, 2 * span.stop) for span in window)
        tile = read(self.finer, overlap((rows, columns), whole(self.finer.shape)))
        below, right = tile.shape[0] % 2, tile.shape[1] % 2
        even = cv2.copyMakeBorder(tile, 0, below, 0, right, cv2.BORDER_REPLICATE)
        height, width = even.shape[0] // 2, even.shape[1] // 2
        halved = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
        return halved.reshape(height, width, *tile.shape[2:])


def coarser_folders(folder: Path, finest: Pixels, smallest: int) -> list[TileFolder]:
    """Where the levels below `finest` are kept, down to a side of at most `smallest`."""
    levels, shape = [], finest.shape
    while max(shape[:2]) > smallest:
        shape = _half(shape)
        levels.append(TileFolder(folder / f"{shape[0]}x{shape[1]}", shape, finest.dtype, SIDE))
    return levels


def fill_coarser(finest: Pixels, levels: list[TileFolder], progress: Progress) -> None:
    for depth, (finer, level) in enumerate(zip([finest, *levels], levels, strict=False)):
        level.folder.mkdir(parents=True, exist_ok=True)
        # Each level has a quarter of the pixels of the last.
        step = share(progress, 1000 - 1000 // 4**depth, 1000 - 250 // 4**depth, 1000)
        for_each(partial(level.copy, Halved(finer)), windows(level.shape, SIDE), step)


def _half(shape: tuple[int, ...]) -> tuple[int, ...]:
    return (-(-shape[0] // 2), -(-shape[1] // 2), *shape[2:])
