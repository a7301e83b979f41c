"""Between image pixels and working pixels."""

from collections.abc import Callable
from functools import partial
from math import ceil

import cv2
import numpy as np

from napari_mural.tiling import Operation

TileFunction = Callable[[np.ndarray], np.ndarray]


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def resize(image: np.ndarray, height: int, width: int) -> np.ndarray:
    if image.shape[:2] == (height, width):
        return image
    method = cv2.INTER_AREA if height < image.shape[0] else cv2.INTER_CUBIC
    return cv2.resize(image, (width, height), interpolation=method)


def to_working(tile: np.ndarray, scale: float) -> np.ndarray:
    height, width = (max(round(size / scale), 1) for size in tile.shape[:2])
    return resize(tile, height, width)


def at_scale(function: TileFunction, scale: float, halo: int, stride: int = 4) -> Operation:
    """Run `function` on working pixels, the unit of `halo` and of `stride` (a multiple of 4)."""
    resampling = 0 if scale == 1 else 4
    run = partial(_through_working, function, scale)
    return Operation(run, ceil((halo + resampling) * scale), round(stride * scale))


def _through_working(function: TileFunction, scale: float, tile: np.ndarray) -> np.ndarray:
    result = resize(function(to_working(tile, scale)), *tile.shape[:2])
    return result.clip(0, 1) if result.dtype.kind == "f" else result
