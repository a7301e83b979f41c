"""The levels at which a picture is shown, and its pixels at each."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, prod

import cv2
import numpy as np

from napari_mural.io.pyramid import shape_at
from napari_mural.pixels import Pixels, Window, extent, read
from napari_mural.tones import to_bytes

_SINGLE_LEVEL = 8_000_000
"""Up to this many pixels, the whole picture can be sent to the screen again without a pause."""
_COARSEST_SIDE = 1024
_MOST_LEVELS = 10


def level_count(shape: tuple[int, ...]) -> int:
    if prod(shape[:2]) <= _SINGLE_LEVEL:
        return 1
    return min(ceil(np.log2(max(shape[:2]) / _COARSEST_SIDE)) + 1, _MOST_LEVELS)


def halve_labels(tile: np.ndarray) -> np.ndarray:
    """The highest of each four labels, since their mean would be another label."""
    return cv2.dilate(tile, np.ones((2, 2), np.uint8), anchor=(0, 0))[::2, ::2].copy()


@dataclass(frozen=True)
class Reduced:
    """An image at `level`, in 8 bits, read from whichever of its stored `levels` is nearest."""

    levels: Sequence[Pixels]
    level: int
    dtype = np.dtype(np.uint8)

    @property
    def shape(self) -> tuple[int, ...]:
        return shape_at(self.levels[0].shape, self.level)

    def __getitem__(self, window: Window) -> np.ndarray:
        # Other software rounds a level's size down.
        stored = [pixels for pixels in self.levels if pixels.shape[1] >= self.shape[1] - 1][-1]
        ratios = [have / want for have, want in zip(stored.shape[:2], self.shape, strict=False)]
        rows, columns = (
            slice(floor(span.start * ratio), min(ceil(span.stop * ratio), size))
            for span, ratio, size in zip(window, ratios, stored.shape, strict=False)
        )
        if isinstance(stored, np.ndarray) and (step := int(min(ratios)) // 2) > 1:
            pixels = stored[rows, columns][::step, ::step]
        else:
            pixels = read(stored, (rows, columns))
        return cv2.resize(to_bytes(pixels), extent(window)[::-1], interpolation=cv2.INTER_AREA)
