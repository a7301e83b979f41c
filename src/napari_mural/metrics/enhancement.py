"""What enhancement did to contrast and edges."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from napari_mural.io import Progress
from napari_mural.metrics.forms import Plane, check_same_size, check_scored, scored_pixels
from napari_mural.metrics.sweep import Tile, sweep
from napari_mural.pixels import ImageLike, pixels_of
from napari_mural.tones import check_form, to_rgb

_SURROUND = 15


@dataclass(frozen=True)
class EnhancementScore:
    """In grey levels, of 255."""

    contrast_before: float
    contrast_after: float
    edge_strength_before: float
    edge_strength_after: float


def score_enhancement(
    photo: ImageLike,
    enhanced: ImageLike,
    *,
    inside: ImageLike | None = None,
    progress: Progress | None = None,
) -> EnhancementScore:
    """The mean difference from the surrounding 31 pixels, and the mean gradient, of both images.

    With the mask `inside`, only its white part is scored.
    """
    before, after = pixels_of(photo), pixels_of(enhanced)
    check_form(before, "The photograph")
    check_form(after, "The enhanced image")
    check_same_size(before.shape, after.shape, "The enhanced image")
    planes = [Plane(before, _grey), Plane(after, _grey)]
    measure = partial(_measure, scored_pixels(inside, before.shape))
    sums, sizes = zip(*sweep(measure, planes, halo=_SURROUND, progress=progress), strict=True)
    check_scored(size := sum(sizes))
    return EnhancementScore(*(np.sum(sums, axis=0).T.ravel() / size).tolist())


def _grey(tile: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(to_rgb(tile), cv2.COLOR_RGB2GRAY)


def _measure(scored: Plane, tile: Tile) -> tuple[list[list[float]], int]:
    sums, inside = [], scored[tile.window]
    for grey in tile.planes:
        contrast = cv2.absdiff(grey, cv2.blur(grey, (2 * _SURROUND + 1,) * 2))
        slopes = (cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (0, 1))
        edges = cv2.magnitude(next(slopes), next(slopes))
        sums.append([cv2.sumElems(plane[tile.core] * inside)[0] for plane in (contrast, edges)])
    return sums, int(np.count_nonzero(inside))
