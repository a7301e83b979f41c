"""What the centuries do to a painting: grain, stains, losses, flakes, cracks and scratches."""

import numpy as np

from napari_mural.stages.resample import blur
from napari_mural.training.chance import Rng, floats, log_uniform, mix, noise, pick
from napari_mural.training.cracks import borrowed_cracks, crazing, running_cracks
from napari_mural.training.materials import Materials
from napari_mural.training.real_damage import transplant

_GROUNDS = floats(
    [[225, 215, 195], [200, 180, 150], [165, 135, 105], [240, 238, 232], [150, 145, 135]]
)


def weather(rng: Rng, materials: Materials, colour: np.ndarray) -> np.ndarray:
    """Grain, soot, mould and bloom. None of these is damage, and none is a line."""
    shape = colour.shape[:2]
    grain = materials.grain(rng, shape[0]) * np.float32(pick(rng, [0.05, 0.2, 0.4, 0.7, 1, 1.3]))
    if rng.random() < 0.15:
        grain += materials.grain(rng, shape[0]) * (noise(rng, shape, 60) > 0)[..., None]
    colour = (colour + 20) * np.exp(grain) - 20
    if rng.random() < 0.12:  # Canvas, paper or a printer's screen
        weave = noise(rng, shape, 1.3, stretch=rng.uniform(4, 30))
        weave += rng.random() * noise(rng, shape, 1.3, stretch=8).T
        colour = colour * (1 + np.float32(rng.uniform(0.02, 0.1)) * weave)[..., None]
    if rng.random() < 0.3:  # Too fine to count as damage
        tint = floats([1, 1, 1]) + rng.uniform(0, 0.3) * floats([-1, 0, 1])
        colour = colour * (
            1 - log_uniform(rng, 0.1, 0.5) * tint * crazing(rng, shape[0])[..., None]
        )
    for _ in range(pick(rng, [0, 0, 0, 1, 1, 2])):
        field = noise(
            rng, shape, log_uniform(rng, 4, 60), rng.uniform(0.6, 1.1), log_uniform(rng, 1, 2.5)
        )
        field += rng.random() * noise(rng, shape, 70)
        cover = ((field - rng.uniform(0, 1.6)) * log_uniform(rng, 0.3, 2)).clip(0, 1)
        stain = pick(
            rng, [colour * floats([0.5, 0.42, 0.35]), colour * 0.4, pick(rng, list(_GROUNDS))]
        )
        colour = mix(colour, stain, cover * rng.uniform(0.25, 0.9))
    return colour


def loss_shape(rng: Rng, shape: tuple[int, ...], size: float) -> np.ndarray:
    """How much of each pixel is lost, to ragged losses about `size` pixels wide."""
    field = noise(rng, shape, size, rng.uniform(0.42, 0.75), pick(rng, [1, 1, 1, 2]))
    if size < 20:  # Flakes come in swarms
        field += rng.uniform(0.3, 1) * noise(rng, shape, 70) - 1
    return blur((field > rng.uniform(0.5, 1.6)).astype(np.float32), 0.55)


def lose_paint(rng: Rng, materials: Materials, colour: np.ndarray, lost: np.ndarray) -> np.ndarray:
    """Show the ground where paint is `lost`, with the shadow of the paint's broken edge."""
    tone = pick(rng, list(_GROUNDS)) * np.float32(
        rng.uniform(0.7, 1.08) if rng.random() < 0.9 else 0.3
    )
    ground = (tone + rng.normal(0, 6, 3).astype(np.float32)) * np.exp(
        materials.grain(rng, len(lost)) * np.float32(pick(rng, [0.1, 0.5, 1]))
    )
    step = np.roll(lost, rng.integers(-1, 2, 2), (0, 1)) - lost
    return mix(colour, ground, lost) * (1 + np.float32(pick(rng, [0, 0.1, 0.3])) * step)[..., None]


def damage(rng: Rng, materials: Materials, colour: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The picture with any of the kinds of damage, or none, and how much of each pixel is hit."""
    shape = colour.shape[:2]
    if materials.cracked and rng.random() < 0.15:
        return borrowed_cracks(rng, materials.cracked, colour)
    if materials.donors and rng.random() < 0.25:
        return transplant(rng, materials.donors, colour)
    hit = np.zeros(shape, np.float32)
    for share, smallest, largest in ((0.35, 20, shape[0] * 0.8), (0.4, 2.5, 16)):
        if rng.random() < share:
            lost = loss_shape(rng, shape, log_uniform(rng, smallest, largest))
            colour, hit = lose_paint(rng, materials, colour, lost), np.maximum(hit, lost)
    for share, scratches in ((0.5, False), (0.15, True)):
        if rng.random() < share:
            cut = running_cracks(rng, shape[0], scratches)
            dark = rng.random() < (0.1 if scratches else 0.82)
            inside = (
                colour * np.float32(rng.uniform(0.1, 0.4)) if dark else pick(rng, list(_GROUNDS))
            )
            colour = mix(colour, inside, cut * rng.uniform(0.5, 1))
            hit = np.maximum(hit, (2 * cut).clip(0, 1))
    return colour, hit
