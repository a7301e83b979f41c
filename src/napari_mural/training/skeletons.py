"""Skeletons of drawings, and the strokes and areas in them."""

import cv2
import numpy as np
from skimage.morphology import skeletonize

from napari_mural.stages.resample import blur
from napari_mural.training.chance import Rng, placement, warp

_SQUARE = np.ones((3, 3), np.uint8)


def skeleton_crop(rng: Rng, drawing: np.ndarray, side: int, zoom: float) -> np.ndarray:
    """The skeleton of a random crop of a drawing. Solid black is reduced to its outline."""
    # Shrinking comes after thinning, or else close strokes would run together.
    wide = round(side / min(zoom, 1))
    matrix = placement(rng, drawing.shape, wide, max(zoom, 1))
    crop = warp(drawing, matrix, wide, 255 if rng.random() < 0.6 else None)
    ink = (blur(crop, 0.55 * max(zoom, 1)) < 150).astype(np.uint8)
    solid = cv2.erode(ink, _SQUARE, iterations=round(3 * max(zoom, 1)))
    ink[cv2.dilate(solid, _SQUARE, iterations=round(max(zoom, 1))) > 0] = 0
    skeleton = skeletonize(ink)
    if wide == side:
        return skeleton
    small = np.zeros((side, side), bool)
    small[tuple(axis * side // wide for axis in np.nonzero(skeleton))] = True
    return skeletonize(small)


def tangle(skeleton: np.ndarray) -> float:
    """Forks and loose ends for each pixel of a skeleton."""
    seeds = skeleton.astype(np.uint8)
    around = cv2.boxFilter(seeds, -1, (3, 3), normalize=False)
    knots = cv2.connectedComponents(seeds * (around != 3))[0] - 1
    return knots / max(int(seeds.sum()), 1)


def stroke_numbers(skeleton: np.ndarray) -> np.ndarray:
    """For each point of a skeleton, a number that it shares with its stroke, up to a junction."""
    seeds = skeleton.astype(np.uint8)
    junctions = cv2.dilate(seeds * (cv2.boxFilter(seeds, -1, (3, 3), normalize=False) > 3), _SQUARE)
    return nearest_component(skeleton & (junctions == 0))[skeleton]


def nearest_component(mask: np.ndarray) -> np.ndarray:
    """For each pixel, the number of the nearest connected part of `mask`."""
    return cv2.distanceTransformWithLabels((mask == 0).astype(np.uint8), cv2.DIST_L2, 3)[1]
