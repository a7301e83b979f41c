"""The score of an area of a layer, from true pixels alone."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from napari_mural import metrics
from napari_mural.errors import MuralError
from napari_mural.io import Progress
from napari_mural.metrics import forms
from napari_mural.pixels import Pixels, Window, extent, is_labels, read, whole
from napari_mural.records import Kind, Record, remember
from napari_mural.viewer.area import Area
from napari_mural.viewer.display import Exact
from napari_mural.viewer.layers import source_of
from napari_mural.viewer.source import Source

_FLOAT = np.dtype(np.float32)


@dataclass(frozen=True, eq=False)
class Scorable:
    """A layer as it was on the GUI thread, to be scored on another."""

    source: Source
    labels: bool
    _planes: dict[tuple[Kind, bool], forms.Plane] = field(default_factory=dict)

    @classmethod
    def of(cls, layer: Any) -> Scorable:
        return cls(source_of(layer), is_labels(layer))

    def plane(self, kind: Kind, *, strict: bool = False) -> forms.Plane:
        """Its form is settled on the whole image: a part may be too dark or too bare to tell."""
        if (kind, strict) not in self._planes:
            self._planes[kind, strict] = self._settle(kind, strict)
        return self._planes[kind, strict]

    def _settle(self, kind: Kind, strict: bool) -> forms.Plane:
        source, subject = self.source, repr(self.source.name)
        pixels = source.exact
        live = isinstance(pixels, Exact) and source.record.kind == kind
        if kind == "drawing":
            return forms.read_drawing(source, subject, strict=strict and not live)
        if self.labels:
            return forms.Plane(pixels, lambda labels: (labels != 0).astype(_FLOAT), dtype=_FLOAT)
        if isinstance(pixels, Exact) and live:
            cut = partial(_decided if strict else _recentred, pixels.threshold or 0.5)
            return forms.Plane(replace(pixels, threshold=None), cut, dtype=_FLOAT)
        mask = forms.read_mask(source, subject, strict=strict)
        return replace(
            mask, flatten=lambda tile: mask.flatten(tile) / np.float32(255), dtype=_FLOAT
        )


def _decided(threshold: float, chance: np.ndarray) -> np.ndarray:
    return (chance >= threshold).astype(_FLOAT)


def _recentred(threshold: float, chance: np.ndarray) -> np.ndarray:
    """Probabilities, each moved just far enough to lie on the mask's side of 0.5."""
    return np.where(chance >= threshold, np.maximum(chance, 0.5), np.minimum(chance, 0.499999))


@dataclass(frozen=True)
class _Crop:
    pixels: Pixels
    window: Window

    @property
    def shape(self) -> tuple[int, ...]:
        return (*extent(self.window), *self.pixels.shape[2:])

    @property
    def dtype(self) -> np.dtype:
        return self.pixels.dtype

    def __getitem__(self, part: Window) -> np.ndarray:
        rows, columns = (
            slice(outer.start + inner.start, outer.start + inner.stop)
            for outer, inner in zip(self.window, part, strict=True)
        )
        return read(self.pixels, (rows, columns))

    def tile(self, part: Window) -> np.ndarray:
        """With this, the pixels count as computed."""
        return self[part]


def planes(kind: Kind, result: Scorable, reference: Scorable | None) -> list[forms.Plane]:
    """The result, and the reference if there is one, in the plain form of their kind."""
    if reference is None:
        return [result.plane(kind)]
    shapes = result.source.exact.shape, reference.source.exact.shape
    forms.check_same_size(*shapes, repr(reference.source.name))
    return [result.plane(kind), reference.plane(kind, strict=True)]


def lazy_part(pixels: Pixels, kind: Kind, window: Window | None = None) -> Any:
    """Being lazy and having a record, it is not searched for its range before it is scored."""
    # Not a dask array: dask keeps a pool for good for each thread that computes one.
    return remember(_Crop(pixels, window or whole(pixels.shape)), Record(kind=kind))


def score(
    kind: Kind,
    result: Scorable,
    reference: Scorable | None,
    area: Area,
    progress: Progress | None = None,
) -> Any:
    """The score of an area. The reference of an enhanced image is its photograph."""
    window, inside = area.window, area if area.outline else None
    if kind == "enhanced":
        assert reference is not None
        photo, enhanced = (_Crop(each.source.exact, window) for each in (reference, result))
        return metrics.score_enhancement(photo, enhanced, inside=inside, progress=progress)
    wholes = planes(kind, result, reference)
    function: Any = metrics.score_damage if kind == "damage" else metrics.score_drawing
    parts = (lazy_part(plane, kind, window) for plane in wholes)
    found = function(*parts, inside=inside, progress=progress)
    if kind == "drawing" and found.notes:
        # The part was taken for a negative, which the whole is known not to be.
        raise MuralError("This part is mostly ink: score a larger one.")
    notes = (*(note for plane in wholes for note in plane.notes), *found.notes)
    return replace(found, notes=notes)
