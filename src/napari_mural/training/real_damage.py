"""Crops of labelled walls, and their damage moved onto other pictures."""

import cv2
import numpy as np

from napari_mural.stages.resample import blur
from napari_mural.training.chance import Rng, log_uniform, mix, pick, placement, warp
from napari_mural.training.folders import UNSURE


def cut(
    rng: Rng, photo: np.ndarray, mask: np.ndarray, side: int, zoom: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A random crop: float RGB, how much of each pixel is damaged, and where that is sure."""
    return cut_at(photo, mask, placement(rng, mask.shape, side, zoom, rng.random() < 0.5), side)


def cut_at(
    photo: np.ndarray, mask: np.ndarray, matrix: np.ndarray, side: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    damage, unsure = (
        warp(m.astype(np.float32), matrix, side) for m in (mask > UNSURE, mask == UNSURE)
    )
    return warp(photo, matrix, side).astype(np.float32), damage, unsure < 0.3


def transplant(
    rng: Rng, donors: list[tuple[np.ndarray, np.ndarray]], colour: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`colour` with a real wall's damage pasted on, and how much of each pixel that covers."""
    real, lost, _ = cut(rng, *pick(rng, donors), len(colour), log_uniform(rng, 0.55, 1.4))
    intact = (lost < 0.5).astype(np.uint8)
    if intact.mean() < 0.25:
        return colour, np.zeros_like(lost)
    # Bring the two walls into a similar light.
    light = (np.mean(cv2.mean(colour)[:3]) + 40) / (np.mean(cv2.mean(real, intact)[:3]) + 40)
    lost = blur(lost, 0.5)
    return mix(colour, (real * np.float32(light**0.6)).clip(0, 255), lost), lost
