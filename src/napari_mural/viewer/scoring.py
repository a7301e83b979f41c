"""What is scored: which layers, and which part of them."""

from __future__ import annotations

from math import prod
from typing import Any, Literal

from napari_mural.errors import MuralError
from napari_mural.pixels import Window, extent, whole
from napari_mural.records import Kind
from napari_mural.viewer.area import Area, drawn_area
from napari_mural.viewer.demand import View, visible_window
from napari_mural.viewer.display import display_of
from napari_mural.viewer.kinds import likely_kind
from napari_mural.viewer.layers import is_picture
from napari_mural.viewer.result import ORDINARY_PIXELS

Scope = Literal["view", "drawn region", "whole image"]
SCOPES: tuple[Scope, ...] = ("view", "drawn region", "whole image")
SCORED: tuple[Kind, ...] = ("enhanced", "drawing", "damage")


def area_for(viewer: Any, layer: Any, scope: Scope) -> Area:
    """The pixels of `layer` that `scope` stands for, or a one-line error."""
    if scope == "whole image":
        return Area(whole(tuple(map(int, layer.level_shapes[0]))))
    area = Area(visible_window(viewer, layer)) if scope == "view" else drawn_area(viewer, layer)
    if min(area.shape) <= 0:
        raise MuralError(f"The {scope} lies outside the picture.")
    return area


def check_view(layer: Any, window: Window) -> None:
    """Refuse a view whose score would cost far more than showing it did."""
    display = display_of(layer)
    if (
        display
        and View(display.result, window, 1).too_wide
        and not display.result.is_finished(window)
    ):
        raise MuralError("A preview is not scored: zoom in, or Process everything.")
    if prod(extent(window)) > ORDINARY_PIXELS:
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
        if is_picture(layer) and likely_kind(layer) == kind and layer is not reference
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
