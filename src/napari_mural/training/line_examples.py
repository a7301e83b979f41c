"""Examples for the line model: an enhanced photograph, its ink, and how much each pixel counts."""

from dataclasses import dataclass

import cv2
import numpy as np
from skimage.morphology import skeletonize

from napari_mural.models.weights import Weights
from napari_mural.stages.centrelines import Centrelines
from napari_mural.stages.enhance import Enhance
from napari_mural.stages.resample import blur
from napari_mural.training import camera
from napari_mural.training.batches import Example, as_bytes
from napari_mural.training.chance import Rng, log_uniform, pick, placement, warp
from napari_mural.training.folders import CRACK, UNSURE, LabelledCrop
from napari_mural.training.materials import Materials
from napari_mural.training.settings import PAIR_SHARE
from napari_mural.training.sources import Sources
from napari_mural.training.synthetic import Mural, aged, synthetic_mural
from napari_mural.training.teacher import traced

HEAVIEST = 5
"""The weight of a crack's pixel, against an ordinary one."""


@dataclass(frozen=True)
class LineExamples:
    side: int
    materials: Materials
    pairs: list[tuple[np.ndarray, np.ndarray]]
    pair_share: float
    paper: bool
    bare: list[LabelledCrop]
    teacher: Weights | None
    unlabelled: list[list[np.ndarray]]

    @classmethod
    def of(
        cls,
        sources: Sources,
        side: int,
        teacher: Weights | None = None,
        pair_share: float = PAIR_SHARE,
    ) -> "LineExamples":
        # A few whole walls would be lost among many small crops.
        walls = [photo for photo in sources.murals if min(photo.shape[:2]) > 400]
        return cls(
            side,
            sources.materials(sources.murals + sources.intact),
            sources.drawing_pairs,
            pair_share,
            sources.settings.preset == "paper",
            [crop for crop in sources.crops if _without_strokes(crop).mean() > 0.05],
            teacher,
            [
                photos
                for photos in (sources.murals, sources.murals, walls, sources.intact)
                if photos
            ],
        )

    def __call__(self, rng: Rng) -> Example:
        if self.pairs and (self.paper or rng.random() < self.pair_share):
            photo, ink, weights = self.pair(rng)
        elif self.bare and rng.random() < 0.08:
            photo, ink, weights = self._bare_wall(rng)
        elif self.teacher and self.unlabelled and rng.random() < 0.35:
            photo, ink, weights = self._taught(rng, self.teacher)
        else:
            mural = synthetic_mural(rng, self.materials, self.side)
            photo, ink, weights = mural.photo, mural.ink, _weights(mural)
        if not self.paper and rng.random() < 0.2:
            # Light strokes are so rare beside scratches that they would be taken for them.
            photo = 255 - photo
        if _lighter(photo, weights > 2.5):
            # Weighted as dark cracks are, light ones would outvote the thin white strokes.
            weights = np.minimum(weights, 1.5)
        return enhanced(rng, photo), as_bytes(ink), as_bytes(weights / HEAVIEST)

    def pair(self, rng: Rng) -> Example:
        """A crop of a user's photograph, with its tracing thinned to an even width."""
        photo, tracing = pick(rng, self.pairs)
        zoom, gamma = log_uniform(rng, 0.7, 1.4), 1.0
        if self.paper:
            # The other four of its nine variants are turns, which every example gets.
            variants = [(2.0, 1.0), (1.2, 1.0), (0.4, 1.0), (1.0, 0.303), (1.0, 0.606)]
            zoom, gamma = pick(rng, variants + [(1.0, 1.0)] * 4)
        matrix = placement(rng, tracing.shape, self.side, zoom, turn=not self.paper)
        colour = 255 * (warp(photo, matrix, self.side) / np.float32(255)) ** gamma
        ink = warp((tracing < 128).astype(np.float32), matrix, self.side) > 0.35 * min(zoom, 1)
        photo = colour.round().astype(np.uint8) if self.paper else camera.retake(rng, colour)
        return photo, Centrelines.of(skeletonize(ink)).ink(), np.ones_like(ink)

    def _bare_wall(self, rng: Rng) -> Example:
        """Real wall, of which only the part without strokes is taught."""
        crop = pick(rng, self.bare)
        blank = _without_strokes(crop)
        places = [
            placement(rng, blank.shape, self.side, log_uniform(rng, 0.75, 1.3)) for _ in range(4)
        ]
        matrix = max(places, key=lambda place: int(warp(blank, place, self.side).sum()))
        sure = warp(blank, matrix, self.side) > 0
        return (
            camera.retake(rng, warp(crop.photo, matrix, self.side)),
            np.zeros(sure.shape),
            1.5 * sure,
        )

    def _taught(self, rng: Rng, teacher: Weights) -> Example:
        """A real painting as the teacher traces it, then made harder to read."""
        photo = pick(rng, pick(rng, self.unlabelled))
        matrix = placement(rng, photo.shape, self.side, log_uniform(rng, 0.6, 1.2))
        painting, sure = traced(teacher, warp(photo, matrix, self.side))
        # The teacher misses more than it invents, so its blank paper counts for less.
        sure = sure * np.where(painting.lines.distance < 4, 1, 0.4)
        if rng.random() < 0.4:
            return camera.retake(rng, painting.colour), painting.lines.ink(), sure
        mural = aged(rng, self.materials, painting)
        return mural.photo, mural.ink, _weights(mural) * sure


def _weights(mural: Mural) -> np.ndarray:
    """Cracks are rare beside strokes, so a network learns to draw them unless they count more."""
    hit, square = (mural.damage > 0.3).astype(np.uint8), np.ones((5, 5), np.uint8)
    thin = cv2.morphologyEx(hit, cv2.MORPH_TOPHAT, np.ones((6, 6), np.uint8))
    _, parts, boxes, _ = cv2.connectedComponentsWithStats(thin)
    long = thin * (boxes[:, 2:4].max(1) >= 16).take(np.asarray(parts, int))
    cracked = cv2.dilate(long, square) > cv2.dilate(
        (mural.ink > 0.3).astype(np.uint8), square[2:, 2:]
    )
    return np.where(cracked, HEAVIEST, 1 if mural.ink.mean() > 0.01 else 2.5) * mural.sure


def _lighter(photo: np.ndarray, where: np.ndarray) -> bool:
    """Whether the thin marks at these pixels are mostly lighter than their ground."""
    green = photo[..., 1].astype(np.float32)
    return bool(((green - blur(green, 3))[where] ** 3).sum() > 0)


def _without_strokes(crop: LabelledCrop) -> np.ndarray:
    """Bare wall, and cracks and losses with their outlines. Strokes do run through flaking."""
    losses = cv2.morphologyEx(crop.mask, cv2.MORPH_OPEN, np.ones((13, 13), np.uint8)) > UNSURE
    damage = (losses | (crop.mask == CRACK)).astype(np.uint8)
    return np.maximum(cv2.dilate(damage, np.ones((5, 5), np.uint8)), crop.bare > 0)


def enhanced(rng: Rng, photo: np.ndarray) -> np.ndarray:
    """Enhanced as by default, or with other settings that a user might choose."""
    stage = Enhance()
    if rng.random() < 0.3:
        stage = Enhance(clip_limit=rng.uniform(1, 3.5), smoothing=rng.uniform(0, 40))
    return photo if rng.random() < 0.05 else stage.operation(1)(photo)
