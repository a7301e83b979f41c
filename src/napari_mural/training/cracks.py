"""Cracks: the damage that looks most like a stroke."""

import cv2
import numpy as np

from napari_mural.stages.resample import blur
from napari_mural.training.chance import Rng, log_uniform, noise, pick, placement, warp
from napari_mural.training.folders import CRACK


def running_cracks(rng: Rng, side: int, scratches: bool) -> np.ndarray:
    """How much of each pixel is cut. Cracks meander at every scale and branch; scratches do not."""
    canvas = np.zeros((3 * side, 3 * side), np.uint8)
    starts = [complex(*rng.uniform(0, 3 * side, 2)) for _ in range(rng.integers(1, 6))]
    jitter, pace = (0.03, 15) if scratches else (rng.uniform(0.3, 0.6), log_uniform(rng, 6, 20))
    width = log_uniform(rng, 1.5, 7)
    for index in range(len(starts) + (0 if scratches else rng.integers(5))):
        count = int(log_uniform(rng, 60, 400 if scratches else 900) / pace) + 2
        wander = np.cumsum(rng.normal(0, 0.03 if scratches else 0.12, count))
        heading = rng.uniform(0, 7) + wander + rng.normal(0, jitter, count)
        path = starts[index] + np.cumsum(pace * rng.uniform(0.3, 1.7, count) * np.exp(1j * heading))
        starts.append(rng.choice(path))
        points = np.stack([path.real, path.imag], 1).astype(np.int32)
        widths = width * np.exp(rng.normal(0, 0.3) + rng.normal(0, 0.3, count))
        for start, end, each in zip(points, points[1:], widths, strict=False):
            cv2.line(canvas, start, end, 255, max(round(each) - 1, 1))
    cut = cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA) / np.float32(255)
    return blur(cut, rng.uniform(0.3, 0.8))


def crazing(rng: Rng, side: int) -> np.ndarray:
    """A broken net of fine cracks, in 0..1: the crooked borders of random cells."""
    shape, cell = (side, side), log_uniform(rng, 14, 70)
    seeds = rng.uniform(-cell / 2, side + cell / 2, (int((side / cell + 1) ** 2), 2))
    y, x = (
        axis + rng.uniform(0.06, 0.14) * cell * noise(rng, shape, cell / 1.5, 0.6)
        for axis in np.indices(shape, np.float32)
    )
    nearest = second = np.full(shape, np.inf, np.float32)
    for seed_y, seed_x in seeds.astype(np.float32):
        squared = (y - seed_y) ** 2 + (x - seed_x) ** 2
        nearest, second = (
            np.minimum(nearest, squared),
            np.minimum(second, np.maximum(nearest, squared)),
        )
    border = (1 - (np.sqrt(second) - np.sqrt(nearest)) / np.float32(rng.uniform(1.5, 3))).clip(0)
    return border * (noise(rng, shape, rng.uniform(6, 25), 0.6) / 2 + rng.uniform(0, 0.6)).clip(
        0, 1
    )


def borrowed_cracks(
    rng: Rng, donors: list[tuple[np.ndarray, np.ndarray]], colour: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`colour` shaded by a real wall's cracks, and how much of each pixel they cover."""
    photo, mask = pick(rng, donors)
    side, cracked = len(colour), (mask == CRACK).astype(np.float32)
    places = [placement(rng, mask.shape, side, log_uniform(rng, 0.6, 1.2)) for _ in range(6)]
    matrix = max(places, key=lambda place: float(warp(cracked, place, side).sum()))
    real, cut = warp(photo, matrix, side), warp(cracked, matrix, side)
    shade = np.log((real + np.float32(20)) / (cv2.medianBlur(real, 11) + np.float32(20)))
    near = (3 * blur(cut, 1.2)).clip(0, 1) * np.float32(rng.uniform(1, 2.5))
    return colour * np.exp(shade * near[..., None]), cut
