"""Examples for the refiner, as ink maps: 0 is paper and 255 is ink."""

from dataclasses import dataclass

import cv2
import numpy as np

from napari_mural.models.weights import Weights
from napari_mural.stages.centrelines import Centrelines
from napari_mural.stages.learned import network
from napari_mural.stages.resample import blur, resize, to_working
from napari_mural.training.batches import Example, as_bytes
from napari_mural.training.chance import Rng, log_uniform, noise, pick, placement, warp
from napari_mural.training.line_examples import LineExamples, enhanced
from napari_mural.training.teacher import parts_of, ridges

_WIDTH = 1.9


@dataclass(frozen=True)
class RefineExamples:
    """Gives a rough drawing, its clean form, and an unrelated drawing by an artist."""

    lines: LineExamples
    murals: list[np.ndarray]
    model: Weights

    def __call__(self, rng: Rng) -> Example:
        if self.lines.pairs and rng.random() < self.lines.pair_share:
            photo, clean, _ = self.lines.pair(rng)
            rough = network(self.model, "cpu")(enhanced(rng, photo))
        elif rng.random() < 0.12:  # Somebody's tracing, which needs only its gaps closed
            tracing = self._tracing(rng)
            rough, clean = tracing.ink(rng.uniform(1.2, 3.5)), tracing.ink(_WIDTH)
        else:
            rough = network(self.model, "cpu")(self._photo(rng))
            # The true strokes lie a pixel or so from those found. Aiming at them would blur.
            clean = _lasting(rough).ink(_WIDTH)
        return (
            _spoiled(rng, rough, clean),
            as_bytes(clean),
            as_bytes(self._tracing(rng).ink(_WIDTH)),
        )

    def _tracing(self, rng: Rng) -> Centrelines:
        zoom = log_uniform(rng, 0.8, 2)
        return Centrelines.of(self.lines.materials.strokes(rng, self.lines.side, zoom))

    def _photo(self, rng: Rng) -> np.ndarray:
        if not self.murals or rng.random() < 0.3:
            return self.lines(rng)[0]
        mural, side = pick(rng, self.murals), self.lines.side
        matrix = placement(rng, mural.shape, side, log_uniform(rng, 0.6, 1.2))
        return enhanced(rng, warp(mural, matrix, side))


def _lasting(chance: np.ndarray) -> Centrelines:
    """The ridges that are strong enough, taken over some length, and are no specks."""
    skeleton = ridges(chance, 0.42, 1.4)
    found = Centrelines.of(skeleton)
    skeleton &= found.spread(found.beside(chance, 0), 5) > 0.56
    parts, length, strength = parts_of(skeleton, chance)
    # A short mark must be a sure one, unless it may go on past the crop's edge.
    sure = strength > 0.73
    sure[parts[[1, -2]]] = sure[parts[:, [1, -2]]] = True
    return Centrelines.of(skeleton & (length >= np.where(sure, 10, 25))[parts])


def _spoiled(rng: Rng, rough: np.ndarray, clean: np.ndarray) -> np.ndarray:
    """With small gaps and haze, and resampled as between the stages on a fine scan."""
    gaps, strokes = np.zeros_like(rough), np.argwhere(clean > 0.9)
    for y, x in rng.permutation(strokes)[: round(len(strokes) * pick(rng, [0, 0.004, 0.01]))]:
        cv2.circle(gaps, (int(x), int(y)), int(rng.integers(1, 4)), rng.uniform(0.5, 0.9), -1)
    rough = rough * (1 - blur(gaps, 0.5))
    if rng.random() < 0.2:
        haze = rng.uniform(0, 0.12) * (1 + 0.4 * noise(rng, rough.shape, log_uniform(rng, 1, 30)))
        rough = np.maximum(rough, haze)
    side, scale = len(rough), pick(rng, [1, 1, 2, 3])
    return to_working(resize(as_bytes(rough), scale * side, scale * side), scale)
