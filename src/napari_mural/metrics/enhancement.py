"""What enhancement did to contrast and edges."""

from dataclasses import dataclass

import cv2
import numpy as np

from napari_mural.io import Progress
from napari_mural.metrics.forms import Plane, check_same_size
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
    photo: ImageLike, enhanced: ImageLike, *, progress: Progress | None = None
) -> EnhancementScore:
    """The mean difference from the surrounding 31 pixels, and the mean gradient, of both images."""
    before, after = pixels_of(photo), pixels_of(enhanced)
    check_form(before, "The photograph")
    check_form(after, "The enhanced image")
    check_same_size(before.shape, after.shape, "The enhanced image")
    planes = [Plane(before, _grey), Plane(after, _grey)]
    sums = np.sum(list(sweep(_measure, planes, halo=_SURROUND, progress=progress)), axis=0)
    return EnhancementScore(*(sums.T.ravel() / (before.shape[0] * before.shape[1])).tolist())


def _grey(tile: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(to_rgb(tile), cv2.COLOR_RGB2GRAY)


def _measure(tile: Tile) -> list[list[float]]:
    sums = []
    for grey in tile.planes:
        contrast = cv2.absdiff(grey, cv2.blur(grey, (2 * _SURROUND + 1,) * 2))
        slopes = (cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (0, 1))
        edges = cv2.magnitude(next(slopes), next(slopes))
        sums.append([cv2.sumElems(plane[tile.core])[0] for plane in (contrast, edges)])
    return sums
