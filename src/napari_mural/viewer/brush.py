"""The layer on which a mask or drawing is corrected."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from napari.utils import DirectLabelColormap

from napari_mural.errors import MuralError
from napari_mural.metrics.forms import Plane, read_drawing
from napari_mural.pixels import ImageLike
from napari_mural.records import Kind, Step, record_of
from napari_mural.stages.base import Plan, Stage
from napari_mural.survey.masks import Shade, damaged_pixels
from napari_mural.tiling import Tiled
from napari_mural.viewer.canvas import Canvas
from napari_mural.viewer.canvas_layer import CanvasLayer
from napari_mural.viewer.corrections import ADDED, REMOVED
from napari_mural.viewer.display import display_of
from napari_mural.viewer.layers import VIEW_ONLY
from napari_mural.viewer.live import unwrapped
from napari_mural.viewer.runs import StageRun, find_run

CORRECTS = "napari_mural_corrects"
"""In the metadata of a brush layer, whose paint belongs to the layer that it corrects."""
_COLOURS = {None: "transparent", ADDED: "#ff7a00", REMOVED: "#56b4e9"}


class CopyMask(Stage):
    """A mask from elsewhere as a result, which can be corrected while its file stays as it is."""

    name, gives = "corrected", "damage"

    damage_is: Shade | None = None

    def plan(self, image: ImageLike) -> Plan:
        plane = damaged_pixels(image, repr(image.name), self.damage_is)
        chances = Plane(plane, partial(np.asarray, dtype=np.float32), dtype=np.dtype(np.float32))
        return _copy(self, image, chances)


class CopyDrawing(Stage):
    """Likewise for a drawing."""

    name, gives = "redrawn", "drawing"

    def plan(self, image: ImageLike) -> Plan:
        return _copy(self, image, read_drawing(image, repr(image.name), strict=True))


def _copy(stage: Stage, image: ImageLike, plane: Plane) -> Plan:
    record = record_of(image)
    step = Step(stage=f"read as {stage.gives}", parameters=stage.model_dump(exclude={"scale"}))
    update = {"kind": stage.gives, "steps": (*record.steps, step)}
    return Plan(Tiled(plane, (), plane.dtype), record.model_copy(update=update))


def corrections_of(layer: Any) -> Canvas | None:
    display = display_of(layer)
    return display.corrections if display else None


def correctable(viewer: Any, layer: Any, kind: Kind, damage_is: Shade | None = None) -> Any:
    """The layer itself if it is a result, and else a copy that takes its place on the screen."""
    layer = unwrapped(layer)
    if corrections_of(layer) is not None:
        return layer
    stage = CopyMask(damage_is=damage_is) if kind == "damage" else CopyDrawing()
    run = find_run(viewer, layer, type(stage)) or StageRun(viewer, layer, stage)
    copy = run.show(run.plan())[-1]
    layer.visible = False
    return copy


def find_brush(viewer: Any, layer: Any) -> CanvasLayer | None:
    canvas, layers = corrections_of(layer), unwrapped(viewer).layers
    brushes = (each for each in layers if isinstance(each, CanvasLayer))
    return next((each for each in brushes if each.canvas is canvas), None)


def brush_for(viewer: Any, layer: Any) -> CanvasLayer:
    """The Labels layer that corrects a live mask or drawing: label 1 adds, and 2 removes."""
    layer = unwrapped(layer)
    canvas = corrections_of(layer)
    if canvas is None:
        raise MuralError(f"{layer.name!r} is no live mask or drawing, so it takes no corrections.")
    brush = find_brush(viewer, layer)
    if brush is None:
        brush = CanvasLayer(
            canvas,
            layer,
            name=f"{layer.name} corrections",
            colormap=DirectLabelColormap(color_dict=_COLOURS),
            opacity=0.4,
            metadata={VIEW_ONLY: True, CORRECTS: True},
        )
        unwrapped(viewer).add_layer(brush)
    return brush
