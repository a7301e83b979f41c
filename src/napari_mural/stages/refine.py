from functools import partial
from pathlib import Path
from typing import ClassVar, Literal

import cv2
import numpy as np
from pydantic import Field

from napari_mural import tones
from napari_mural.errors import MuralError
from napari_mural.models import weights
from napari_mural.pixels import Pixels
from napari_mural.records import Kind, Record
from napari_mural.stages import classical
from napari_mural.stages.base import Stage, as_function
from napari_mural.stages.centrelines import Centrelines
from napari_mural.stages.learned import ink_network
from napari_mural.stages.parameters import Device
from napari_mural.stages.resample import TileFunction, at_scale
from napari_mural.stages.scale import drawing_scale, sample
from napari_mural.tiling import Operation

_SPECK = 24
"""A mark that fits in a square of this side, in working pixels, is kept only if it was dark."""
_DARK = 95
_INK = 160


class RefineLines(Stage):
    """Clean a drawing with the CycleGAN: close small gaps, and remove specks and haze.

    Gives (height, width) uint8, where 0 is ink and 255 is paper.
    """

    name = "refine"
    takes: ClassVar[tuple[Kind, ...]] = ("drawing", "photo")
    gives: ClassVar[Kind] = "drawing"
    main = ("weight", "refiner")

    weight: float | None = Field(
        None, ge=1, le=8, description="Redraw every stroke this wide, in working pixels."
    )
    refiner: Literal["cyclegan", "nl-means", "wiener"] = Field(
        "cyclegan", description="The CycleGAN, or a classical denoiser to compare it with."
    )
    refine_model: Path | None = Field(None, description="Your own trained refiner (.safetensors).")
    device: Device = "auto"

    def model_sha256(self) -> str | None:
        learned = self.refiner == "cyclegan"
        return weights.resolve("refine", self.refine_model).sha256 if learned else None

    def operation(self, scale: float) -> Operation:
        if self.refiner == "cyclegan":
            network = ink_network(weights.resolve("refine", self.refine_model), self.device)
            function: TileFunction = partial(_without_specks, network)
        else:
            function = {"nl-means": classical.nl_means, "wiener": classical.wiener}[self.refiner]
        if self.weight:
            function = partial(_redrawn, function, self.weight)
        return at_scale(function, scale, halo=48)

    def choose_scale(self, pixels: Pixels, record: Record, subject: str) -> float:
        known = self.scale or record.scale
        if known and record.kind == "drawing":
            return known
        greys = [tones.to_drawing(patch) for patch in sample(pixels)]
        if record.kind != "drawing":
            _check_is_drawing(np.concatenate(greys, axis=None), subject)
        return known or drawing_scale(greys)


def _check_is_drawing(greys: np.ndarray, subject: str) -> None:
    if np.mean(greys >= 200) >= 0.45:
        return
    if greys.max() == 1:
        raise MuralError(f"{subject} holds only 0 and 1: give ink as 0 and paper as 255.")
    if np.mean(greys < 32) > 0.5:
        raise MuralError(f"{subject} is mostly black: invert it, to dark lines on white paper.")
    raise MuralError(f"{subject} has too little white paper for a drawing: draw its lines first.")


def _without_specks(refine: TileFunction, rough: np.ndarray) -> np.ndarray:
    """The network blackens what it keeps, and is a poor judge of where a mark ends."""
    drawing = refine(rough)
    ink = drawing < _INK
    count, marks, boxes, _ = cv2.connectedComponentsWithStats(ink.view(np.uint8))
    where = np.flatnonzero(ink)
    owners = marks.take(where)
    faint = np.bincount(owners, rough.take(where), count) > _DARK * boxes[:, cv2.CC_STAT_AREA]
    specks = np.zeros_like(drawing)
    specks.flat[where[(faint & (boxes[:, 2:4].max(1) < _SPECK))[owners]]] = 255
    return np.maximum(drawing, cv2.dilate(specks, np.ones((3, 3), np.uint8)))


def _redrawn(refine: TileFunction, weight: float, tile: np.ndarray) -> np.ndarray:
    from skimage.morphology import skeletonize

    ink = Centrelines.of(skeletonize(refine(tile) < 128)).ink(weight)
    return cv2.convertScaleAbs(ink, alpha=-255, beta=255)


refine_lines = as_function(RefineLines, "refine_lines")
