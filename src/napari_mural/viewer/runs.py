"""A stage applied to a layer, and the layers that show the result."""

from __future__ import annotations

from typing import Any

from napari.layers import Image
from napari.utils.notifications import show_error

from napari_mural.errors import MuralError
from napari_mural.pixels import is_layer
from napari_mural.records import METADATA_KEY, record_of
from napari_mural.stages.base import Stage
from napari_mural.stages.damage import DetectDamage
from napari_mural.stages.drawing import DrawLines
from napari_mural.stages.enhance import Enhance
from napari_mural.stages.mask import THRESHOLD
from napari_mural.viewer.corrections import corrections_for
from napari_mural.viewer.display import Display, display_of
from napari_mural.viewer.layers import (
    PLACEMENT,
    is_ink,
    is_picture,
    live_layer,
    on_edit,
    placement_of,
    show_as_ink,
    source_of,
)
from napari_mural.viewer.live import live_of, unwrapped
from napari_mural.viewer.result import Result, plan_result
from napari_mural.viewer.workers import Task

_NAMES = {"enhance": "enhanced", "draw": "drawing", "refine": "refined"}


class StageRun:
    """Follows its source: when that is moved, edited or computed anew, so are these layers."""

    def __init__(self, viewer: Any, source: Any, stage: Stage) -> None:
        self.live, self.source, self.stage = live_of(viewer), unwrapped(source), stage
        self.layers: list[Image] = []
        self.result: Result | None = None
        self.error: str | None = None
        self.threshold, self.ink = THRESHOLD, False
        self._snapshot = source_of(self.source)
        self._stale = False
        self._task: Task[Result] | None = None
        self._processed: Result | None = None
        for name in PLACEMENT:
            getattr(self.source.events, name).connect(self._move)
        on_edit(self.source, self.read_again)

    @property
    def planning(self) -> bool:
        return self._task is not None or self._stale

    def plan(self) -> Result:
        return plan_result(self.stage, self._snapshot)

    def update(self, stage: Stage) -> None:
        """Plan `stage` off the GUI thread. The layers are then added, or changed in place."""
        self.stage, self.error, snapshot = stage, None, self._snapshot
        self._task = Task(lambda _: plan_result(stage, snapshot))
        self._register()

    def read_again(self) -> None:
        self._stale = True

    def set_threshold(self, threshold: float) -> None:
        """Cut the damage mask at another probability. No tile is computed again."""
        self.threshold = threshold
        for layer in self.layers:
            if (display := display_of(layer)) and display.threshold not in (None, threshold):
                display.threshold = threshold
                self._changed(layer, display)

    def set_ink(self, ink: bool) -> None:
        self.ink = ink
        for layer in self.layers:
            if is_ink(layer) != ink:
                show_as_ink(layer, ink)

    def show(self, result: Result) -> list[Image]:
        if self.result and self.result.folder:
            # Going back to the parameters of a processed wall must not cost its hours again.
            self._processed = self.result
        if self.result and self.result.shape != result.shape:
            for layer in self.layers:
                self.live.viewer.layers.remove(layer)
            self.layers = []
        self.result = result
        self.live.retry(result)
        if not self.layers:
            self.layers = [self.live.viewer.add_layer(layer) for layer in self._new_layers(result)]
            self._take_corrections(result)
            if self.ink:
                self.set_ink(True)
        for layer in self.layers:
            if (display := display_of(layer)) and display.result is not result:
                display.replaced, display.result = display.replaced or display.result, result
                self._changed(layer, display)
        self._register()
        return self.layers

    def poll(self) -> bool:
        """Take up a finished plan or a changed source. Returns whether the run is still alive."""
        present = self.live.viewer.layers
        self.layers = [layer for layer in self.layers if layer in present and display_of(layer)]
        if not self.layers and (self.result or self.source not in present):
            return False
        if self._stale:
            self._stale = False
            try:
                self._snapshot = source_of(self.source)
                self.update(self.stage)
            except MuralError as error:
                self._fail(str(error))
        if self._task and self._task.done:
            task, self._task = self._task, None
            if task.value:
                self.show(task.value)
            else:
                self._fail(task.error or "")
        return bool(self.layers or self._task)

    def _register(self) -> None:
        if self not in self.live.runs:
            self.live.runs.append(self)
        self.live.wake()

    def _fail(self, message: str) -> None:
        self.error = message
        show_error(message)

    def _new_layers(self, result: Result) -> list[Image]:
        name = f"{self.source.name} {_NAMES.get(self.stage.name, self.stage.name)}"
        if self.stage.gives != "damage":
            return [live_layer(Display(result), self.source, name)]
        return [
            live_layer(Display(result), self.source, f"{name} probability", visible=False),
            live_layer(Display(result, self.threshold), self.source, f"{name} mask"),
        ]

    def _take_corrections(self, result: Result) -> None:
        if canvas := corrections_for(self.source, self.stage, result.shape):
            for display in filter(None, map(display_of, self.layers)):
                display.corrections = canvas
            canvas.edited.connect(self._corrected, unique=True)
            if canvas.token:
                self._corrected()

    def _corrected(self) -> None:
        for layer in self.layers:
            if display := display_of(layer):
                self._changed(layer, display)

    def _changed(self, layer: Image, display: Display) -> None:
        layer.metadata = {**layer.metadata, METADATA_KEY: display.record.model_dump()}
        layer.events.data(value=layer.data)

    def _move(self) -> None:
        for layer in self.layers:
            for name, value in placement_of(self.source).items():
                setattr(layer, name, value)


def find_run(viewer: Any, source: Any, stage: type[Stage]) -> StageRun | None:
    """The latest run of this stage on this layer."""
    runs = reversed(live_of(viewer).runs)
    return next((run for run in runs if run.source is source and type(run.stage) is stage), None)


def add_results(viewer: Any, layer: Any = None) -> list[Image]:
    """Add the enhanced image, the drawing, and the damage's probability and mask as live layers.

    `layer` is a photograph in the viewer, or its name; by default the selected or the topmost one.
    The layers appear at once and fill in off the GUI thread. Reading their data gives true pixels.
    """
    viewer = unwrapped(viewer)
    layer = _photograph(viewer, layer)
    stages = [Enhance(), DrawLines(), DetectDamage()]
    if record_of(layer).kind == "enhanced":
        del stages[0]
    runs = [StageRun(viewer, layer, stage) for stage in stages]
    # Planning comes first, so that a refusal adds no layer.
    results = [run.plan() for run in runs]
    layers = [each for run, result in zip(runs, results, strict=True) for each in run.show(result)]
    for each in layers:
        if record_of(each).kind == "enhanced":
            # It lies under the drawing's paper, and would only keep the view waiting.
            each.visible = False
    live_of(viewer).tick()
    return layers


def _photograph(viewer: Any, layer: Any) -> Any:
    if isinstance(layer, str):
        if layer not in viewer.layers:
            raise MuralError(f"No layer is named {layer!r}: choose one of viewer.layers.")
        return viewer.layers[layer]
    if layer is not None:
        if not is_layer(layer):
            raise MuralError(f"Expected a layer, not {type(layer).__name__}: use viewer.add_image.")
        return layer
    for each in (viewer.layers.selection.active, *reversed(viewer.layers)):
        if isinstance(each, Image) and is_picture(each) and record_of(each).kind == "photo":
            return each
    raise MuralError("The viewer holds no photograph: open one first.")
