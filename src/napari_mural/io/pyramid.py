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


def shape_at(shape: tuple[int, ...], level: int) -> tuple[int, ...]:
    return (*(-(-size >> level) for size in shape[:2]), *shape[2:])


def window_at(window: Window, level: int) -> Window:
    """The pixels of `level` that cover a full-resolution window."""
    rows, columns = (slice(span.start >> level, -(-span.stop >> level)) for span in window)
    return rows, columns


def window_under(window: Window, level: int) -> Window:
    """The full-resolution pixels under a window of `level`. They may end past the image's edge."""
    rows, columns = (slice(span.start << level, span.stop << level) for span in window)
    return rows, columns


def halve(tile: np.ndarray) -> np.ndarray:
    """Each pixel is the mean of two by two."""
    shape = shape_at(tile.shape, 1)
    even = cv2.copyMakeBorder(tile, 0, len(tile) % 2, 0, tile.shape[1] % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(even, shape[1::-1], interpolation=cv2.INTER_AREA).reshape(shape)


@dataclass(frozen=True)
class Halved:
    finer: Pixels

    @property
    def shape(self) -> tuple[int, ...]:
        return shape_at(self.finer.shape, 1)

    @property
    def dtype(self) -> np.dtype:
        return self.finer.dtype

    def __getitem__(self, window: Window) -> np.ndarray:
        return halve(read(self.finer, overlap(window_under(window, 1), whole(self.finer.shape))))


def coarser_folders(folder: Path, finest: Pixels, smallest: int) -> list[TileFolder]:
    """Where the levels below `finest` are kept, down to a side of at most `smallest`."""
    levels, shape = [], finest.shape
    while max(shape[:2]) > smallest:
        shape = shape_at(shape, 1)
        levels.append(TileFolder(folder / f"{shape[0]}x{shape[1]}", shape, finest.dtype, SIDE))
    return levels


def fill_coarser(finest: Pixels, levels: list[TileFolder], progress: Progress) -> None:
    for depth, (finer, level) in enumerate(zip([finest, *levels], levels, strict=False)):
        level.folder.mkdir(parents=True, exist_ok=True)
        step = level_share(progress, depth)
        for_each(partial(level.copy, Halved(finer)), windows(level.shape, SIDE), step)


def level_share(progress: Progress, depth: int) -> Progress:
    """Each level has a quarter of the pixels of the last."""
    return share(progress, 1000 - 1000 // 4**depth, 1000 - 250 // 4**depth, 1000)
