"""Random numbers, fields and crops."""

from collections.abc import Sequence
from typing import TypeAlias, TypeVar

import cv2
import numpy as np
from numpy.typing import ArrayLike

from napari_mural.stages.resample import blur

Rng: TypeAlias = np.random.Generator
T = TypeVar("T")


def pick(rng: Rng, items: Sequence[T]) -> T:
    return items[int(rng.integers(len(items)))]


def floats(values: ArrayLike) -> np.ndarray:
    """Colours and the like, in the type that keeps a picture from growing to float64."""
    return np.asarray(values, np.float32)


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def mix(under: np.ndarray, over: np.ndarray | float, cover: np.ndarray) -> np.ndarray:
    """Lay a colour or image over `under`, as far as the map `cover` says."""
    return under + (over - under) * cover[..., None].astype(np.float32)


def noise(
    rng: Rng, shape: tuple[int, ...], size: float, roughness: float = 0, stretch: float = 1
) -> np.ndarray:
    """A field of about unit variance with blobs `size` pixels wide and `stretch` times as tall.

    Each finer octave is `roughness` times as strong as the last.
    """
    height, width = shape[:2]
    field = np.zeros((height, width), np.float32)
    strength, power = 1.0, 0.0
    while not power or (size >= 1 and strength > 0.01):
        grid = (int(height / size / stretch) + 4, int(width / size) + 4)
        wide = (round(grid[1] * size), round(grid[0] * size * stretch))
        octave = cv2.resize(
            rng.standard_normal(grid, np.float32), wide, interpolation=cv2.INTER_CUBIC
        )
        top, left = (
            int(rng.integers(a - b + 1)) for a, b in zip(octave.shape, field.shape, strict=True)
        )
        field += strength * octave[top : top + height, left : left + width]
        power += strength**2
        size, strength = size / 2.1, strength * roughness
    return field / np.float32(0.87 * np.sqrt(power))


def placement(
    rng: Rng, shape: tuple[int, ...], side: int, zoom: float, turn: bool = True
) -> np.ndarray:
    """The affine map of a random square crop, `side` pixels wide after zooming."""
    margin = side / zoom / 2
    x, y = (rng.uniform(min(margin, n / 2), max(n - margin, n / 2)) for n in shape[1::-1])
    angle = 90 * rng.integers(4) + (rng.uniform(-45, 45) if turn else 0)
    matrix = cv2.getRotationMatrix2D((round(x) - 0.5, round(y) - 0.5), float(angle), zoom)
    matrix[:, 2] = matrix[:, 2] + side / 2 - np.round([x, y])
    return matrix


def warp(
    image: np.ndarray, matrix: np.ndarray, side: int, outside: float | None = None
) -> np.ndarray:
    """Cut a crop. Past the image it holds `outside`, or else the image's mirror."""
    zoom = np.hypot(*matrix[0, :2])
    if zoom < 0.8:
        # Only the part in view is smoothed, since the image may be a whole wall.
        x, y = cv2.invertAffineTransform(matrix) @ (side / 2, side / 2, 1)
        reach = round(0.75 * side / zoom) + 4
        left, top = (
            int(np.clip(c - reach, 0, n - 1)) for c, n in ((x, image.shape[1]), (y, len(image)))
        )
        image = blur(image[top : top + 2 * reach, left : left + 2 * reach], 0.35 / zoom)
        matrix = np.c_[matrix[:, :2], matrix @ (left, top, 1)]
    border = cv2.BORDER_REFLECT if outside is None else cv2.BORDER_CONSTANT
    return cv2.warpAffine(
        image, matrix, (side, side), None, cv2.INTER_LINEAR, border, (outside or 0,) * 4
    )
