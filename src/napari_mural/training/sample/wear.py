"""The centuries that pass over the sample mural."""

import numpy as np

from napari_mural.training.chance import mix, noise


def wear(colour: np.ndarray, ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(1)
    lost = noise(rng, ink.shape, 120, 0.6) > 1.45
    wall = mix(mix(colour, 40, ink), np.array([200, 180, 150], np.float32), lost)
    wall *= 1 + 0.04 * noise(rng, ink.shape, 3)[..., None]
    return wall.clip(0, 255).astype(np.uint8), lost
