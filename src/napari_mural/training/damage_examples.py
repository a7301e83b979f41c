"""Examples for the damage model: a photograph, its damage, and where that is sure."""

from dataclasses import dataclass

import numpy as np

from napari_mural.training import ageing, camera
from napari_mural.training.batches import Example, as_bytes
from napari_mural.training.chance import Rng, log_uniform, mix, pick, placement, warp
from napari_mural.training.materials import Materials
from napari_mural.training.painting import paint
from napari_mural.training.real_damage import cut
from napari_mural.training.sources import Sources


@dataclass(frozen=True)
class DamageExamples:
    side: int
    materials: Materials
    labelled: list[tuple[np.ndarray, np.ndarray]]
    intact: list[np.ndarray]

    @classmethod
    def of(cls, sources: Sources, side: int) -> "DamageExamples":
        labelled = [(crop.photo, crop.mask) for crop in sources.crops] + sources.mask_pairs
        # Unlabelled murals lend no colours: some show the walls that are kept for scoring.
        materials = sources.materials([photo for photo, _ in labelled] + sources.intact)
        return cls(side, materials, labelled, sources.intact)

    def __call__(self, rng: Rng) -> Example:
        shares = np.array([0.74 * bool(self.labelled), 0.16 * bool(self.intact), 0.1])
        kind = rng.choice(["labelled", "intact", "painted"], p=shares / shares.sum())
        damage = np.zeros((self.side, self.side), np.float32)
        sure = np.ones_like(damage, bool)
        if kind == "labelled":
            zoom = log_uniform(rng, 0.45, 1.5)
            colour, damage, sure = cut(rng, *pick(rng, self.labelled), self.side, zoom)
        else:
            colour = self._intact(rng) if kind == "intact" else self._painted(rng)
        if rng.random() < (0.3 if kind == "labelled" else 0.55):
            colour, added = self._harm(rng, colour)
            damage, sure = np.maximum(damage, added), sure | (added > 0.5)
        if rng.random() < 0.1:
            colour = colour[..., rng.permutation(3)]
        photo = camera.retake(rng, colour)
        return photo, as_bytes(damage), as_bytes(sure)

    def _intact(self, rng: Rng) -> np.ndarray:
        photo = pick(rng, self.intact)
        matrix = placement(rng, photo.shape, self.side, log_uniform(rng, 0.5, 1.5))
        colour = warp(photo, matrix, self.side).astype(np.float32)
        return colour * np.exp(
            self.materials.grain(rng, self.side) * np.float32(pick(rng, [0, 0.3]))
        )

    def _painted(self, rng: Rng) -> np.ndarray:
        colour = paint(rng, self.materials, self.side).colour
        return colour * np.exp(
            self.materials.grain(rng, self.side) * np.float32(rng.uniform(0, 0.4))
        )

    def _harm(self, rng: Rng, colour: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.intact and rng.random() < 0.15:
            # A decoy, so that a pasted edge is no sign of damage.
            patch = ageing.loss_shape(rng, colour.shape, log_uniform(rng, 40, 150))
            return mix(colour, self._intact(rng), patch), np.zeros_like(patch)
        return ageing.damage(rng, self.materials, colour)
