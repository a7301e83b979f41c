"""The real pictures that synthetic murals are made from."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import cv2
import numpy as np

from napari_mural.stages.resample import blur
from napari_mural.training.chance import Rng, floats, log_uniform, noise, pick, placement, warp
from napari_mural.training.motifs import ornament
from napari_mural.training.skeletons import skeleton_crop, tangle


@dataclass
class Materials:
    """Each list may be empty: ornament, random pigments and random grain are always in the mix."""

    drawings: list[list[np.ndarray]] = field(default_factory=list)
    """One list for each folder, so that a large folder does not drown a small one."""
    palettes: list[np.ndarray] = field(default_factory=list)
    walls: list[np.ndarray] = field(default_factory=list)
    """Patches of real wall without strokes."""
    donors: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    """Photographs with masks, whose real damage can be pasted elsewhere."""
    cracked: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    """Those that have long cracks."""

    def add_palettes(self, photos: Iterable[np.ndarray]) -> None:
        self.palettes += [cv2.resize(p, (24, 24), interpolation=cv2.INTER_LINEAR) for p in photos]

    def strokes(self, rng: Rng, side: int, zoom: float) -> np.ndarray:
        """The skeleton of a crop of a drawing, with strokes about 12 pixels apart at zoom 1."""
        # Where ink has run together, the skeleton is a tangle that looks like a net of cracks.
        return min(
            (self._strokes(rng, side, zoom) for _ in range(pick(rng, [1, 2, 3]))), key=tangle
        )

    def _strokes(self, rng: Rng, side: int, zoom: float) -> np.ndarray:
        if not self.drawings or rng.random() < 0.2:
            return skeleton_crop(rng, ornament(rng), side, zoom)
        folder = pick(rng, self.drawings)
        drawing = max(pick(rng, folder), pick(rng, folder), key=lambda each: each[::5, ::5].mean())
        rows = drawing[:: len(drawing) // 64 + 1] < 128
        spacing = 1.3 / max(float((rows[:, 1:] != rows[:, :-1]).mean()), 0.01)
        return skeleton_crop(rng, drawing, side, float(np.clip(12 * zoom / spacing, 0.4, 3)))

    def pigments(self, rng: Rng, count: int) -> np.ndarray:
        """(count, 3) colours that occur together on a wall, or on a bright modern copy."""
        if self.palettes and rng.random() < 0.7:
            return rng.choice(pick(rng, self.palettes).reshape(-1, 3), count).astype(np.float32)
        grey = 255 * rng.beta(1.6, 1.2, (count, 1))
        tint = rng.normal(0, rng.uniform(10, 55), (count, 3)) + np.array([15, 0, -20])
        return (grey + tint).clip(8, 250).astype(np.float32)

    def wall(self, rng: Rng, side: int) -> np.ndarray:
        """A square of bare wall, as float RGB."""
        shape = (side, side)
        if self.walls and rng.random() < 0.85:
            patch = pick(rng, self.walls)
            matrix = placement(
                rng, patch.shape, side, log_uniform(rng, 0.75, 1.5), rng.random() < 0.4
            )
            return warp(patch, matrix, side).astype(np.float32)
        grain = noise(rng, shape, log_uniform(rng, 1, 12), rng.uniform(0.7, 1.2))
        streaks = noise(rng, shape, rng.uniform(1, 3), stretch=rng.uniform(3, 15))
        tone = 1 + rng.uniform(0.01, 0.1) * (grain + (rng.random() < 0.4) * streaks)
        return tone[..., None] * floats([200, 180, 150])

    def grain(self, rng: Rng, side: int) -> np.ndarray:
        """A wall's texture without its colour: the logarithm of what to multiply by."""
        wall = np.log(self.wall(rng, side).clip(0) + 20)
        return wall - (blur(wall, 5) if rng.random() < 0.3 else floats(cv2.mean(wall)[:3]))
