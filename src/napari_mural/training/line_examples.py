"""Examples for the line model: an enhanced photograph, its ink, and where that ink is sure."""

from dataclasses import dataclass

import numpy as np

from napari_mural.stages.enhance import Enhance
from napari_mural.training import camera
from napari_mural.training.batches import Example, as_bytes
from napari_mural.training.chance import Rng, log_uniform, pick, placement, warp
from napari_mural.training.folders import LabelledCrop
from napari_mural.training.materials import Materials
from napari_mural.training.sources import Sources
from napari_mural.training.synthetic import synthetic_mural


@dataclass(frozen=True)
class LineExamples:
    side: int
    materials: Materials
    bare: list[LabelledCrop]

    @classmethod
    def of(cls, sources: Sources, side: int) -> "LineExamples":
        materials = sources.materials(sources.murals + sources.intact)
        return cls(side, materials, [crop for crop in sources.crops if crop.bare.mean() > 12])

    def __call__(self, rng: Rng) -> Example:
        if self.bare and rng.random() < 0.06:
            photo, ink, sure = self._bare_wall(rng)
        else:
            mural = synthetic_mural(rng, self.materials, self.side)
            photo, ink, sure = mural.photo, mural.ink, mural.sure
        return enhanced(rng, photo), as_bytes(ink), as_bytes(sure)

    def _bare_wall(self, rng: Rng) -> Example:
        """Real wall, of which only the part without strokes is taught."""
        crop = pick(rng, self.bare)
        places = [
            placement(rng, crop.bare.shape, self.side, log_uniform(rng, 0.6, 1.3)) for _ in range(4)
        ]
        matrix = max(places, key=lambda place: int(warp(crop.bare, place, self.side).sum()))
        colour = warp(crop.photo, matrix, self.side).astype(np.float32)
        photo = camera.photograph(rng, camera.lighting(rng, colour.shape)(colour))
        sure = warp(crop.bare, matrix, self.side) > 250
        return photo, np.zeros(sure.shape), sure


def enhanced(rng: Rng, photo: np.ndarray) -> np.ndarray:
    """Enhanced as by default, or with other settings that a user might choose."""
    stage = Enhance()
    if rng.random() < 0.3:
        stage = Enhance(clip_limit=rng.uniform(1, 3.5), smoothing=rng.uniform(0, 40))
    return photo if rng.random() < 0.05 else stage.operation(1)(photo)
