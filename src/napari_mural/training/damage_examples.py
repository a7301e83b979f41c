"""Examples for the damage model: a photograph, its damage, and how much each pixel counts."""

from dataclasses import dataclass

import cv2
import numpy as np

from napari_mural.training import ageing, camera
from napari_mural.training.batches import Example, as_bytes
from napari_mural.training.chance import Rng, log_uniform, mix, pick, placement, warp
from napari_mural.training.materials import Materials
from napari_mural.training.painting import paint
from napari_mural.training.real_damage import cut
from napari_mural.training.sources import Sources

HEAVIEST = 6
"""The weight of a pixel that differs from all its surroundings, against one inside a region."""


def as_example(photo: np.ndarray, damage: np.ndarray, sure: np.ndarray) -> Example:
    weights = 1 + (HEAVIEST - 1) * np.abs(cv2.blur(damage, (31, 31)) - damage)
    return photo, as_bytes(damage), as_bytes(weights * sure / HEAVIEST)


@dataclass(frozen=True)
class DamageExamples:
    side: int
    materials: Materials
    labelled: list[list[tuple[np.ndarray, np.ndarray]]]
    """Labelled crops, and pairs from folders: each list is used equally, whatever its length."""
    intact: list[np.ndarray]

    @classmethod
    def of(cls, sources: Sources, side: int) -> "DamageExamples":
        crops, pairs = [(crop.photo, crop.mask) for crop in sources.crops], sources.mask_pairs
        # Unlabelled murals lend no colours: some show the walls that are kept for scoring.
        materials = sources.materials([photo for photo, _ in crops + pairs] + sources.intact)
        return cls(side, materials, [each for each in (crops, pairs) if each], sources.intact)

    def __call__(self, rng: Rng) -> Example:
        shares = np.array([0.84 * bool(self.labelled), 0.08 * bool(self.intact), 0.08])
        kind = rng.choice(["labelled", "intact", "painted"], p=shares / shares.sum())
        damage = np.zeros((self.side, self.side), np.float32)
        sure = np.ones_like(damage, bool)
        if kind == "labelled":
            colour, damage, sure = self._labelled(rng)
        else:
            colour = self._intact(rng) if kind == "intact" else self._painted(rng)
        return self.varied(rng, colour, damage, sure, harm=0.2 if kind == "labelled" else 0.6)

    def varied(
        self, rng: Rng, colour: np.ndarray, damage: np.ndarray, sure: np.ndarray, harm: float
    ) -> Example:
        """The crop photographed anew, and with more damage in the share `harm` of cases."""
        if rng.random() < harm:
            colour, added = self._harm(rng, colour)
            damage, sure = np.maximum(damage, added), sure | (added > 0.5)
        if rng.random() < 0.04:
            colour = colour[..., rng.permutation(3)]
        take = camera.retake if rng.random() < 0.6 else camera.photograph
        return as_example(take(rng, colour), damage, sure)

    def _labelled(self, rng: Rng) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Most of a wall is intact, so half the time this is the most damaged of three crops."""
        pairs = pick(rng, self.labelled)
        crops = [
            cut(rng, *pick(rng, pairs), self.side, log_uniform(rng, 0.5, 1.4))
            for _ in range(pick(rng, [1, 3]))
        ]
        return max(crops, key=lambda crop: min(float(crop[1].mean()), 0.2))

    def _intact(self, rng: Rng) -> np.ndarray:
        photo = pick(rng, self.intact)
        matrix = placement(rng, photo.shape, self.side, log_uniform(rng, 0.5, 1.5))
        colour = warp(photo, matrix, self.side).astype(np.float32)
        return colour * np.exp(
            self.materials.grain(rng, self.side) * np.float32(pick(rng, [0, 0.3]))
        )

    def _painted(self, rng: Rng) -> np.ndarray:
        colour = paint(rng, self.materials, self.side).colour
        grain = self.materials.grain(rng, self.side)
        return colour * np.exp(grain * np.float32(rng.uniform(0, 0.6)))

    def _harm(self, rng: Rng, colour: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.intact and rng.random() < 0.08:
            # A decoy, so that a pasted edge is no sign of damage.
            patch = ageing.loss_shape(rng, colour.shape, log_uniform(rng, 40, 150))
            return mix(colour, self._intact(rng), patch), np.zeros_like(patch)
        return ageing.damage(rng, self.materials, colour)
