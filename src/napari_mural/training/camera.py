"""What lighting, a camera and an editor do to a wall."""

from collections.abc import Callable

import cv2
import numpy as np

from napari_mural.stages.resample import blur
from napari_mural.training.chance import Rng, log_uniform, noise


def lighting(rng: Rng, shape: tuple[int, ...]) -> Callable[[np.ndarray], np.ndarray]:
    """A change of exposure, contrast, cast and saturation, now and then down to grey."""
    saturation = 0 if rng.random() < 0.07 else log_uniform(rng, 0.6, 1.5)
    gains = np.exp(rng.normal(0, 0.06, 3)) * (
        rng.uniform(0.35, 0.8) if rng.random() < 0.2 else rng.uniform(0.85, 1.12)
    )
    matrix = (saturation * np.eye(3) + (1 - saturation) / 3) * gains
    veil = rng.uniform(0, 0.35) * (rng.random() < 0.3)
    affine = np.c_[(1 - veil) * matrix, np.full(3, veil * rng.uniform(50, 220))]
    falloff = (1 + np.float32(rng.uniform(0, 0.1)) * noise(rng, shape, 150))[..., None]
    return lambda colour: (cv2.transform(colour, affine) * falloff).clip(0, 255)


def photograph(rng: Rng, colour: np.ndarray) -> np.ndarray:
    """8-bit RGB, after blur, sensor noise, sharpening and JPEG."""
    if rng.random() < 0.5:
        colour = blur(colour, log_uniform(rng, 0.4, 1.3))
    if rng.random() < 0.5:
        speckle = rng.standard_normal((*colour.shape[:2], rng.choice([1, 3])), np.float32)
        colour = colour + np.float32(log_uniform(rng, 0.7, 7)) * speckle
    if rng.random() < 0.35:
        colour = colour + np.float32(rng.uniform(0.3, 1.5)) * (
            colour - blur(colour, rng.uniform(0.8, 2))
        )
    picture = colour.clip(0, 255).round().astype(np.uint8)
    if rng.random() < 0.3:
        return picture
    quality = (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96)))
    return np.asarray(cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], cv2.IMREAD_COLOR))


def retake(rng: Rng, picture: np.ndarray) -> np.ndarray:
    """A photograph of the picture in another light."""
    return photograph(rng, lighting(rng, picture.shape)(picture.astype(np.float32)))
