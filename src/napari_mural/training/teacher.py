"""Strokes of real murals, as an earlier line model draws them when it is given every help."""

import cv2
import numpy as np
from skimage.morphology import skeletonize

from napari_mural.models.weights import Weights
from napari_mural.stages.centrelines import Centrelines
from napari_mural.stages.enhance import Enhance
from napari_mural.stages.learned import network
from napari_mural.stages.resample import blur
from napari_mural.training.painting import Painting

_SHORTEST = 14
"""Specks are what a model gets wrong most, so a line must have this many pixels to count."""


def ridges(chance: np.ndarray, floor: float, width: float) -> np.ndarray:
    """The skeleton of a map's ridges, which tell crowded strokes apart where haze joins them."""
    return skeletonize((chance > floor) & (blur(chance, 0.35 * width) > blur(chance, width)))


def parts_of(skeleton: np.ndarray, chance: np.ndarray) -> tuple[np.ndarray, ...]:
    """The number of each pixel's connected part, and each part's length and mean chance."""
    parts = np.asarray(cv2.connectedComponents(skeleton.astype(np.uint8))[1], int)
    count = parts.max() + 1
    length = np.bincount(parts[skeleton], minlength=count)
    strength = np.bincount(parts[skeleton], chance[skeleton], count) / np.maximum(length, 1)
    return parts, length, strength


def traced(teacher: Weights, photo: np.ndarray) -> tuple[Painting, np.ndarray]:
    """The photograph with the lines found in it, and where that finding is sure."""
    enhanced, predict = Enhance().operation(1)(photo), network(teacher, "cpu")
    views = [np.rot90(predict(np.rot90(enhanced, turns)), -turns) for turns in range(4)]
    chance = np.mean(views, 0)
    skeleton = ridges(chance, 0.3, 2)
    parts, length, strength = parts_of(skeleton, chance)
    lines = Centrelines.of(skeleton & ((length >= _SHORTEST) & (strength > 0.5))[parts])
    left_out = skeleton & (lines.distance > 1) & ((length >= _SHORTEST) | (strength > 0.6))[parts]
    doubtful = cv2.dilate(left_out.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    doubtful |= (chance > 0.1) & ~(
        cv2.dilate(skeleton.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    )
    reach = np.full(len(lines.points), 3)
    return Painting(photo.astype(np.float32), lines, reach), ~doubtful
