"""The layers of a saved project."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any

from napari.layers import Image, Labels
from napari.utils import DirectLabelColormap

from napari_mural.errors import MuralError
from napari_mural.project.manifest import Link, Manifest, Outcome, Paint, Picture, Run, Strokes
from napari_mural.project.parts import read_array, read_tiles
from napari_mural.records import METADATA_KEY
from napari_mural.stages.base import Stage
from napari_mural.stages.catalogue import stage_named
from napari_mural.viewer.canvas import SIDE, Canvas
from napari_mural.viewer.canvas_layer import CanvasLayer
from napari_mural.viewer.capture import Capture, linked
from napari_mural.viewer.corrections import canvases_on
from napari_mural.viewer.files import read_layers
from napari_mural.viewer.layers import look_of
from napari_mural.viewer.runs import StageRun
from napari_mural.viewer.surveying import works
from napari_mural.viewer.teaching import colour_classes


def restore(viewer: Any, manifest: Manifest, capture: Capture) -> None:
    """Add the layers, and tell `capture` that they are stored already."""
    changed = []
    for entry in manifest.layers:
        source = getattr(entry, "source", None)
        under, run = None if source is None else list(capture.layers)[source], None
        if isinstance(entry, Picture):
            layer = viewer.add_layer(_picture(entry, capture))
        elif isinstance(entry, Strokes):
            layer = viewer.add_layer(_strokes(entry, under, capture))
        else:
            run = StageRun(viewer, under, _stage(entry, capture))
            run.threshold, run.ink = entry.threshold, entry.ink
            result = run.plan()
            layer = run.show(result)[-1]
            if entry.outcome not in (None, Outcome.of(result.record)):
                changed.append(repr(entry.name))
        layer.name, layer.visible = entry.name, entry.visible
        capture.layers[layer], works[layer] = run, entry.survey
        for name, paint in entry.corrections.items():
            canvases_on(layer)[name] = _canvas(paint, layer, capture)
    heights = dict(zip(capture.layers, (entry.height for entry in manifest.layers), strict=True))
    for layer in sorted(heights, key=heights.__getitem__):
        run = capture.layers[layer]
        for each in run.layers if run else [layer]:
            viewer.layers.move(viewer.layers.index(each), len(viewer.layers))
    colour_classes(viewer)
    if changed:
        warnings.warn(
            f"{capture.parts.folder.path.name}: the model or scale of {', '.join(changed)} has "
            "changed since it was saved, so results may differ. Check corrections and decisions.",
            stacklevel=3,
        )


def _picture(entry: Picture, capture: Capture) -> Any:
    folder, stored = capture.parts.folder, entry.pixels
    path = folder.follow(stored) if isinstance(stored, Link) else folder.part(stored)
    if isinstance(stored, str) and path.suffix == ".npy":
        data = read_array(path)
        options: dict[str, Any] = {"rgb": data.ndim == 3} if entry.type == "image" else {}
    else:
        ((data, options, _),) = read_layers(path)
    if entry.as_mask:
        options |= look_of(entry.record, mask=True)
    options |= entry.placement.model_dump(mode="json")
    options["metadata"] = {METADATA_KEY: entry.record.model_dump()}
    layer = (Image if entry.type == "image" else Labels)(data, **options)
    if tuple(layer.level_shapes[0]) != entry.shape:
        raise MuralError(f"{path}: it is not the size that the project was made with. Put it back.")
    if isinstance(stored, Link):
        linked.add(layer)
    capture.pixels[layer] = folder.link_to(path) if isinstance(stored, Link) else stored
    return layer


def _strokes(entry: Strokes, under: Any, capture: Capture) -> CanvasLayer:
    colours = dict[Any, Any](entry.colours) | {None: "transparent"}
    colormap = DirectLabelColormap(color_dict=colours) if entry.colours else None
    canvas = _canvas(entry.paint, under, capture)
    return CanvasLayer(canvas, under, metadata=dict(entry.metadata), colormap=colormap)


def _canvas(paint: Paint, under: Any, capture: Capture) -> Canvas:
    if under is not None and tuple(under.level_shapes[0]) != paint.shape:
        raise ValueError("paint and picture differ in size")
    canvas = Canvas(paint.shape, read_tiles(capture.parts.folder, paint, SIDE))
    capture.parts.adopt(paint, canvas.tiles())
    return canvas


def _stage(entry: Run, capture: Capture) -> Stage:
    """Only the project's own files may be named."""
    kind = stage_named(entry.stage)
    if kind is None:
        raise ValueError(f"there is no stage {entry.stage!r}")
    models = {name: capture.parts.folder.part(part) for name, part in entry.models.items()}
    stage = kind.checked(**entry.parameters | models)
    if any(isinstance(value, Path) and name not in models for name, value in stage):
        raise ValueError("a model lies outside the project")
    return stage
