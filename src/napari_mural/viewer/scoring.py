"""Scores of a layer for the view, a drawn region or the whole image, from true pixels alone."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from math import prod
from typing import Any, Literal

import numpy as np

from napari_mural import metrics
from napari_mural.errors import MuralError
from napari_mural.io import Progress
from napari_mural.metrics import forms
from napari_mural.pixels import Pixels, Window, read
from napari_mural.records import Kind, Record, record_of, remember
from napari_mural.viewer import pyramid
from napari_mural.viewer.demand import View, visible_window, window_around
from napari_mural.viewer.display import Exact, display_of
from napari_mural.viewer.layers import is_picture, source_of
from napari_mural.viewer.result import ORDINARY_PIXELS
from napari_mural.viewer.source import Source

Scope = Literal["view", "drawn region", "whole image"]
SCOPES: tuple[Scope, ...] = ("view", "drawn region", "whole image")
SCORED: tuple[Kind, ...] = ("enhanced", "drawing", "damage")


def window_for(viewer: Any, layer: Any, scope: Scope) -> Window:
    """The pixels of `layer` that `scope` stands for, or a one-line error."""
    if scope == "whole image":
        return pyramid.whole(tuple(map(int, layer.level_shapes[0])))
    window = visible_window(viewer, layer) if scope == "view" else _drawn_window(viewer, layer)
    if min(pyramid.extent(window)) <= 0:
        raise MuralError(f"The {scope} lies outside the picture.")
    return window


def _drawn_window(viewer: Any, layer: Any) -> Window:
    for shapes in reversed(viewer.layers):
        if hasattr(shapes, "shape_type") and shapes.nshapes:
            points = shapes.data[max(shapes.selected_data, default=-1)]
            return window_around(layer, [shapes.data_to_world(point) for point in points])
    raise MuralError("Draw a rectangle in a Shapes layer.")


def check_view(layer: Any, window: Window) -> None:
    """Refuse a view whose score would cost far more than showing it did."""
    display = display_of(layer)
    if (
        display
        and View(display.result, window, 1).too_wide
        and not display.result.is_finished(window)
    ):
        raise MuralError("A preview is not scored: zoom in, or Process everything.")
    if prod(pyramid.extent(window)) > ORDINARY_PIXELS:
        raise MuralError("The view is too wide to score: zoom in, or choose the whole image.")


def check_filled(layer: Any, window: Window) -> None:
    """Refuse a view whose tiles are still to come."""
    display = display_of(layer)
    if display and not display.result.is_finished(window):
        coming = layer.visible or display.result.ordinary
        waiting = "Waiting for the view to fill in…" if coming else "Show the layer to score it."
        raise MuralError("No score: the layer is unfinished." if display.result.error else waiting)


def rivals(viewer: Any, kind: Kind, reference: Any) -> list[Any]:
    """Every layer of this kind but the reference. A mask stands for its probability layer too."""
    layers = [
        layer
        for layer in viewer.layers
        if is_picture(layer) and kind_of(layer) == kind and layer is not reference
    ]
    displays = [display_of(layer) for layer in layers]
    masked = {each.result for each in displays if each and each.threshold is not None}
    layers = [
        layer
        for layer, each in zip(layers, displays, strict=True)
        if not (each and each.threshold is None and each.result in masked)
    ]
    if not layers:
        raise MuralError("Only the reference is of that kind: add a result to score.")
    return layers


def kind_of(layer: Any) -> Kind:
    return "damage" if hasattr(layer, "selected_label") else record_of(layer).kind


@dataclass(frozen=True, eq=False)
class Scorable:
    """A layer as it was on the GUI thread, to be scored on another."""

    source: Source
    labels: bool
    _planes: dict[tuple[Kind, bool], Pixels] = field(default_factory=dict)

    @classmethod
    def of(cls, layer: Any) -> Scorable:
        return cls(source_of(layer), hasattr(layer, "selected_label"))

    def plane(self, kind: Kind, *, reference: bool = False) -> Pixels:
        """Its form is settled on the whole image: a crop may be too dark or too bare to tell."""
        if (kind, reference) not in self._planes:
            self._planes[kind, reference] = self._settle(kind, reference)
        return self._planes[kind, reference]

    def _settle(self, kind: Kind, reference: bool) -> Pixels:
        source, subject = self.source, repr(self.source.name)
        pixels = source.exact
        if kind == "drawing":
            return forms.as_drawing(source, subject, strict=reference)
        if kind == "enhanced":
            return pixels
        if self.labels:
            return forms.Plane(pixels, _marked)
        if isinstance(pixels, Exact) and source.record.kind == "damage":
            return pixels if reference else _Chances(pixels)
        return (forms.as_mask if reference else forms.as_chance)(source, subject)


def _marked(labels: np.ndarray) -> np.ndarray:
    return (labels != 0) * np.uint8(255)


@dataclass(frozen=True)
class _Chances:
    """A mask's probabilities, each moved just far enough to fall on its own side of 0.5."""

    mask: Exact
    dtype = np.dtype(np.float32)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mask.shape

    def __getitem__(self, window: Window) -> np.ndarray:
        chance = self.mask.result[window]
        flagged = chance >= (self.mask.threshold or 0.5)
        return np.where(flagged, np.maximum(chance, 0.5), np.minimum(chance, 0.499999))


@dataclass(eq=False)
class _Crop:
    pixels: Pixels
    window: Window

    @property
    def shape(self) -> tuple[int, ...]:
        return (*pyramid.extent(self.window), *self.pixels.shape[2:])

    @property
    def dtype(self) -> np.dtype:
        return self.pixels.dtype

    def __getitem__(self, part: Window) -> np.ndarray:
        rows, columns = (
            slice(outer.start + inner.start, outer.start + inner.stop)
            for outer, inner in zip(self.window, part, strict=True)
        )
        return read(self.pixels, (rows, columns))


def planes(
    kind: Kind, result: Scorable, reference: Scorable | None, window: Window | None = None
) -> list[Any]:
    """The result, and the reference if any, in the plain form of their kind."""
    found = [result.plane(kind)]
    if reference:
        forms.check_same_size(result.source.exact, reference.source.exact)
        found.append(reference.plane(kind, reference=True))
    window = window or pyramid.whole(found[0].shape)
    return [remember(_Crop(plane, window), Record(kind=kind)) for plane in found]


def score(
    kind: Kind,
    result: Scorable,
    reference: Scorable | None,
    window: Window,
    progress: Progress | None = None,
) -> Any:
    """The score of a window. The reference of an enhanced image is its photograph."""
    images = planes(kind, result, reference, window)
    if kind == "enhanced":
        return metrics.score_enhancement(images[1], images[0], progress=progress)
    if kind == "damage":
        return metrics.score_damage(*images, progress=progress)
    notes = tuple(
        f"{each.source.name!r} has light lines on a dark ground, and was read as a negative."
        for each, image in zip((result, reference), images, strict=False)
        if each and image.pixels.inverted
    )
    return replace(metrics.score_drawing(*images, progress=progress), notes=notes)
