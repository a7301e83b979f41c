"""Synthetic murals with their true lines and damage."""

from dataclasses import dataclass

import numpy as np

from napari_mural.stages.resample import blur
from napari_mural.training import ageing, camera
from napari_mural.training.chance import Rng
from napari_mural.training.materials import Materials
from napari_mural.training.painting import Painting, paint


@dataclass(frozen=True)
class Mural:
    photo: np.ndarray
    ink: np.ndarray
    """In 0..1: what a tracer would draw."""
    sure: np.ndarray
    """False beside a stroke that is so faint that a tracer might or might not see it."""
    damage: np.ndarray


def synthetic_mural(rng: Rng, materials: Materials, side: int) -> Mural:
    return aged(rng, materials, paint(rng, materials, side))


def aged(rng: Rng, materials: Materials, painting: Painting) -> Mural:
    """A photograph of the painting centuries later, and what can still be traced in it."""
    light = camera.lighting(rng, painting.colour.shape)
    weathered = ageing.weather(rng, materials, painting.colour)
    colour, damage = ageing.damage(rng, materials, weathered)

    fresh, weathered = light(painting.colour), light(weathered)
    grain = (weathered - fresh)[..., 1]
    grain = blur(np.abs(grain - blur(grain, 3)), 5)
    clarity = painting.contrast(fresh, weathered) / (3 + 0.7 * grain)
    lines = painting.lines
    # A tracer carries a stroke across a crack or a small flake, but not across a loss.
    lost = lines.spread(lines.beside(blur(damage, 3.5), 0))
    seen = (clarity > 0.7) & (lost < 0.8)
    doubtful = seen & ((clarity < 1.35) | (lost > 0.6)) & (lines.distance < 2.5)
    return Mural(camera.photograph(rng, light(colour)), lines.ink() * seen, ~doubtful, damage)
