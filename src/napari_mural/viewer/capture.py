"""The work in a viewer, as the manifest of a project."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any
from weakref import WeakSet

from napari.utils import DirectLabelColormap

from napari_mural.io.level import Level
from napari_mural.io.read import file_token
from napari_mural.models.taught import TaughtModel
from napari_mural.pixels import is_labels, pixels_of
from napari_mural.project.manifest import (
    Layer,
    Link,
    Manifest,
    Outcome,
    Paint,
    Picture,
    Placement,
    Run,
    Strokes,
    SurveyWork,
)
from napari_mural.project.parts import Parts
from napari_mural.records import record_of
from napari_mural.viewer.brush import CORRECTS
from napari_mural.viewer.canvas import Canvas
from napari_mural.viewer.canvas_layer import CanvasLayer
from napari_mural.viewer.corrections import canvases_on
from napari_mural.viewer.display import display_of
from napari_mural.viewer.layers import DAMAGE, VIEW_ONLY, is_picture, on_edit
from napari_mural.viewer.live import live_of
from napari_mural.viewer.runs import StageRun
from napari_mural.viewer.surveying import works

LARGEST_COPY = 200 * 2**20

linked: WeakSet[Any] = WeakSet()
"""Layers that a project linked to. A stranger's link must not pull a file into the folder."""


class Capture:
    """Looks at a viewer again and again, and cheaply.

    Deleting a layer never deletes a person's work from the project: what holds any is kept.
    """

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.layers: dict[Any, StageRun | None] = {}
        self.pixels: dict[Any, str | Link] = {}
        self._heights: dict[int, int] = {}
        self._paints: dict[int, Paint] = {}
        self._known_paints: dict[int, Paint] = {}

    def manifest(self, viewer: Any, *, tidy: bool = True) -> Manifest:
        """With `tidy`, deleted layers that hold no work are forgotten."""
        runs = {run.layers[-1]: run for run in live_of(viewer).runs if _is_whole(run)}
        for layer in viewer.layers:
            if layer in runs or _stands_alone(layer):
                self._include(layer, runs)
        if tidy:
            self._tidy(viewer)
        self._known_paints, self._paints = self._paints, {}
        manifest = Manifest(layers=tuple(map(self._entry, self.layers)))
        self.parts.keep_only(manifest.parts())
        return manifest

    def watch(self, layer: Any) -> None:
        """Store a picture again whenever its pixels change."""
        on_edit(layer, self._changed)

    def _changed(self, event: Any) -> None:
        self.pixels.pop(event.source, None)

    def _include(self, layer: Any, runs: dict[Any, StageRun]) -> None:
        if layer in self.layers:
            return
        run = runs.get(layer)
        source = run.source if run else getattr(layer, "over", None)
        if source is not None:
            self._include(source, runs)
        self.layers[layer] = run

    def _source_of(self, layer: Any) -> Any:
        run = self.layers[layer]
        return run.source if run else getattr(layer, "over", None)

    def _tidy(self, viewer: Any) -> None:
        self._heights |= {id(layer): height for height, layer in enumerate(viewer.layers)}
        needed, repainted = set(), set()
        for layer in reversed(list(self.layers)):
            painted = isinstance(layer, CanvasLayer) and bool(layer.canvas.token)
            worked_on = (
                (painted and layer.name not in repainted)
                or any(canvas.token for canvas in canvases_on(layer).values())
                or works.get(layer, SurveyWork()) != SurveyWork()
            )
            if layer in viewer.layers or layer in needed or worked_on:
                needed.add(self._source_of(layer))
                repainted |= {layer.name} if painted else set()
            else:
                del self.layers[layer]
                self.pixels.pop(layer, None)

    def _entry(self, layer: Any) -> Layer:
        canvases = canvases_on(layer).items()
        shared: dict[str, Any] = {
            "name": layer.name,
            "visible": layer.visible,
            "height": self._heights.get(id(layer), len(self._heights)),
            "corrections": {name: self._paint(each) for name, each in canvases if each.token},
            "survey": works.get(layer, SurveyWork()),
        }
        source = self._source_of(layer)
        place = None if source is None else list(self.layers).index(source)
        if run := self.layers[layer]:
            return Run(**shared, source=place, **self._settings(run))
        if isinstance(layer, CanvasLayer):
            direct = isinstance(layer.colormap, DirectLabelColormap)
            colours = layer.colormap.color_dict if direct else {}
            return Strokes(
                **shared,
                source=place,
                paint=self._paint(layer.canvas),
                metadata=_plain(layer.metadata),
                colours={label: colour.tolist() for label, colour in colours.items() if label},
            )
        if layer not in self.pixels:
            self.pixels[layer] = self._store(layer)
        return Picture(
            **shared,
            type="labels" if is_labels(layer) else "image",
            pixels=self.pixels[layer],
            shape=tuple(layer.level_shapes[0].tolist()),
            record=record_of(layer),
            placement=_placement(layer),
            as_mask=layer.colormap.name == DAMAGE.name,
        )

    def _settings(self, run: StageRun) -> dict[str, Any]:
        assert run.result
        # Parameters that have not given a result might keep the project from opening.
        stage = (run.result.stage if run.planning or run.error else None) or run.stage
        outcome = Outcome.of(run.result.record)
        files = {name: v.expanduser() for name, v in stage if isinstance(v, Path)}
        models = {name: self.parts.file(v, outcome.model_sha256) for name, v in files.items()}
        models |= {name: self.parts.taught(v) for name, v in stage if isinstance(v, TaughtModel)}
        return {
            "stage": type(stage).__name__,
            "parameters": stage.model_dump(mode="json", exclude={*models, "device"}),
            "models": models,
            "threshold": run.threshold,
            "ink": run.ink,
            "outcome": outcome,
        }

    def _store(self, layer: Any) -> str | Link:
        self.watch(layer)
        pixels = pixels_of(layer)
        if not (isinstance(pixels, Level) and pixels.path.exists()):
            return self.parts.array(pixels)
        if layer in linked or pixels.path.is_dir() or pixels.path.stat().st_size > LARGEST_COPY:
            return self.parts.folder.link_to(pixels.path)
        if file_token(pixels.path) != pixels.token:
            # The file may no longer hold the picture that was worked on.
            return self.parts.array(pixels)
        return self.parts.file(pixels.path, pixels.token)

    def _paint(self, canvas: Canvas) -> Paint:
        if not canvas.token:
            return Paint(shape=canvas.shape)
        paint = self._known_paints.get(canvas.token)
        self._paints[canvas.token] = paint or self.parts.paint(canvas.shape, canvas.tiles())
        return self._paints[canvas.token]


def left_out(viewer: Any) -> list[Any]:
    """The layers that no project can hold, such as shapes, points and stacks."""
    return [each for each in viewer.layers if not (is_picture(each) or VIEW_ONLY in each.metadata)]


def _is_whole(run: StageRun) -> bool:
    """Not so a run of which only the hidden probabilities are left."""
    display = display_of(run.layers[-1]) if run.layers else None
    return display is not None and (run.stage.gives != "damage" or display.threshold is not None)


def _stands_alone(layer: Any) -> bool:
    """Whether a layer is neither computed from another nor a way of looking at one."""
    if isinstance(layer, CanvasLayer):
        return CORRECTS not in layer.metadata
    return is_picture(layer) and display_of(layer) is None


def _placement(layer: Any) -> Placement:
    arrays = {name: getattr(layer, name) for name in ("scale", "translate", "rotate", "shear")}
    arrays["affine"] = layer.affine.affine_matrix
    lists = {name: array.tolist() for name, array in arrays.items()}
    return Placement(**lists, units=tuple(map(str, layer.units)))


def _plain(metadata: dict[str, Any]) -> dict[str, Any]:
    """What JSON can hold of a layer's metadata."""
    return json.loads(json.dumps(metadata, skipkeys=True, default=lambda _: None))
