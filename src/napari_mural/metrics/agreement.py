"""Where a result and its reference agree, as a label image."""

from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np

from napari_mural.errors import MuralError
from napari_mural.metrics import forms
from napari_mural.metrics.matching import HALO, match, skeleton
from napari_mural.pixels import ImageLike, Window
from napari_mural.tiling import Operation, Tiled

MATCHED, MISSED, EXTRA = 1, 2, 3
DIFFERENCE_LABELS = {MATCHED: "matched", MISSED: "missed", EXTRA: "extra"}


def difference(result: ImageLike, reference: ImageLike, kind: Literal["drawing", "damage"]) -> Any:
    """Labels: 1 matched, 2 missed (in the reference alone), 3 extra, and 0 elsewhere.

    Drawings are compared as the F-score compares them, by their skeletons. Two NumPy arrays give
    a NumPy array, and anything else a lazy dask array.
    """
    tiles = difference_tiles(result, reference, kind)
    eager = isinstance(result, np.ndarray) and isinstance(reference, np.ndarray)
    return tiles.to_numpy() if eager else tiles.to_dask()


def difference_tiles(result: ImageLike, reference: ImageLike, kind: str) -> Tiled:
    if kind == "drawing":
        pair = _Pair(*forms.drawing_planes(result, reference))
        operation = Operation(_compare_drawings, HALO)
    elif kind == "damage":
        pair = _Pair(*forms.damage_planes(result, reference))
        operation = Operation(_compare_masks)
    else:
        raise MuralError(f"Cannot compare images of the kind {kind!r}: choose drawing or damage.")
    return Tiled(pair, (operation,), np.dtype(np.uint8))


@dataclass(frozen=True)
class _Pair:
    """Two planes as the channels of one image."""

    result: forms.Plane
    reference: forms.Plane

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.result.shape, 2)

    @property
    def dtype(self) -> np.dtype:
        return self.result.dtype

    def __getitem__(self, window: Window) -> np.ndarray:
        return np.dstack([self.result[window], self.reference[window]])


def _compare_drawings(tile: np.ndarray) -> np.ndarray:
    drawn, true = (skeleton(tile[..., n] < forms.HALF) for n in (0, 1))
    found, met = match(drawn, true)
    labels = np.zeros(drawn.shape, np.uint8)
    for label, lines in ((MATCHED, found), (MISSED, true & ~met), (EXTRA, drawn & ~found)):
        labels[lines] = label
    # A line of one pixel vanishes as soon as the view is zoomed out.
    return cv2.dilate(labels, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))


def _compare_masks(tile: np.ndarray) -> np.ndarray:
    sure, true = forms.sure_and_damaged(tile[..., 1])
    flagged = (tile[..., 0] >= 0.5) & sure
    return np.array([0, EXTRA, MISSED, MATCHED], np.uint8)[flagged + np.uint8(2) * true]
