"""Choose the working scale from a sample of the image."""

from functools import cache
from itertools import product

import cv2
import numpy as np

from napari_mural.pixels import Pixels, read
from napari_mural.stages.resample import to_working

SCALES = (1, 1.5, 2, 3, 4, 6, 8)
_PATCH = 512
_SMALLEST = 160
"""No picture is reduced to fewer working pixels than this on its short side."""


def sample(pixels: Pixels) -> list[np.ndarray]:
    """Up to 16 patches, spread evenly over the image."""
    spans = []
    for size in pixels.shape[:2]:
        count = min(-(-size // _PATCH), 4)
        side = min(_PATCH, size // count)
        starts = [(2 * index + 1) * size // (2 * count) - side // 2 for index in range(count)]
        spans.append([slice(max(start, 0), max(start, 0) + side) for start in starts])
    return [read(pixels, (rows, columns)) for rows, columns in product(*spans)]


def photo_scale(greys: list[np.ndarray], short_side: int) -> float:
    """The smallest reduction at which the painting's strongest lines are as crisp as they get."""

    @cache
    def crispness(scale: float) -> float:
        return _crispness([to_working(_middle(grey, round(256 * scale)), scale) for grey in greys])

    allowed = [scale for scale in SCALES if scale == 1 or short_side / scale >= _SMALLEST]
    # Reducing throws detail away, so the image's own resolution has the benefit of the doubt.
    if len(allowed) == 1 or crispness(1) >= 0.33 or crispness(1) >= 0.75 * crispness(2):
        return 1
    for scale in allowed[1:-1]:
        if crispness(scale) >= 0.44 or crispness(scale) >= 0.77 * crispness(2 * scale):
            return scale
    return allowed[-1]


def drawing_scale(greys: list[np.ndarray]) -> float:
    """The scale at which a drawing's strokes are about two pixels wide, as the models draw them."""
    inks = [grey < 128 for grey in greys]
    area = sum(int(ink.sum()) for ink in inks)
    steps = sum(int((i[1:] != i[:-1]).sum() + (i[:, 1:] != i[:, :-1]).sum()) for i in inks)
    # A stroke has two edges, and an edge of any direction takes 4 / pi steps a pixel.
    width = 8 / np.pi * area / max(steps, 1)
    return min(SCALES, key=lambda scale: abs(np.log(max(width, 1) / (2.3 * scale))))


def _middle(grey: np.ndarray, side: int) -> np.ndarray:
    top, left = (max((size - side) // 2, 0) for size in grey.shape)
    return grey[top : top + side, left : left + side]


def _crispness(greys: list[np.ndarray]) -> float:
    """How much steeper the strongest lines are before a slight blur than after it.

    It is near 0 for a soft picture, 0.35 for sharp boundaries and 0.6 for fine strokes.
    """
    floats = [grey.astype(np.float32) for grey in greys]
    sharp = np.concatenate([_line_energy(grey) for grey in floats])
    soft = np.concatenate([_line_energy(cv2.GaussianBlur(grey, (7, 7), 1)) for grey in floats])
    strongest = soft > max(np.quantile(soft, 0.85), 1)
    return (
        float(np.sqrt(np.median(sharp[strongest] / soft[strongest]))) - 1 if strongest.any() else 1
    )


def _line_energy(grey: np.ndarray) -> np.ndarray:
    """Squared slope that keeps one direction over several pixels. Grain cancels out of it."""
    dx, dy = cv2.Scharr(grey, -1, 1, 0), cv2.Scharr(grey, -1, 0, 1)
    along, across = cv2.blur(dx * dx - dy * dy, (7, 7)), cv2.blur(2 * dx * dy, (7, 7))
    return np.hypot(along[::3, ::3], across[::3, ::3]).ravel()
