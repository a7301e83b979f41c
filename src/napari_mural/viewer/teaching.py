"""Strokes on a photograph, and the live maps of the model that they teach."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from napari.utils import Colormap, DirectLabelColormap

from napari_mural.io import Progress
from napari_mural.models.taught import DAMAGE, TaughtModel
from napari_mural.stages.damage import DetectDamage, TaughtMap
from napari_mural.stages.mask import THRESHOLD
from napari_mural.training.teach import Pupil, class_name
from napari_mural.training.teach_examples import NO, YES
from napari_mural.viewer.canvas import Canvas
from napari_mural.viewer.canvas_layer import CanvasLayer
from napari_mural.viewer.layers import DAMAGE as MASK_COLOURS
from napari_mural.viewer.layers import VIEW_ONLY, source_of
from napari_mural.viewer.live import live_of, unwrapped
from napari_mural.viewer.runs import StageRun, find_run
from napari_mural.viewer.workers import Task

TEACHES = "napari_mural_teaches"
"""In the metadata of a layer of strokes: the name of their class."""
_COLOURS = ("#56b4e9", "#cc79a7", "#f0e442", "#8a5cf5", "#e69f00", "#0072b2")


def taught_runs(viewer: Any, photo: Any) -> dict[str, StageRun]:
    """The runs of a taught model on `photo`, by class."""
    runs = (run for run in live_of(viewer).runs if run.source is photo and run.layers)
    return {run.stage.kind: run for run in runs if isinstance(run.stage, TaughtMap)}


def colour_classes(viewer: Any) -> None:
    """Give each class's mask the colour of its strokes, unless the user has chosen another.

    Its probabilities are named after it.
    """
    for strokes in viewer.layers:
        name = str(strokes.metadata.get(TEACHES, DAMAGE))
        run = name != DAMAGE and taught_runs(viewer, getattr(strokes, "over", None)).get(name)
        if run and run.layers[-1].colormap.name == MASK_COLOURS.name:
            colour = strokes.colormap.map(YES)[:3]
            colormap = Colormap([[*colour, 0], [*colour, 1]], name=f"mural {colour.round(2)}")
            run.layers[-1].colormap = colormap
            for chance in run.layers[:-1]:
                chance.name = f"{name} probability"


class Teaching:
    """Learns again after each stroke. The layers hold all the work, so any number may come and go.

    Every method belongs on the GUI thread, and `poll` must be called now and then.
    """

    def __init__(self, viewer: Any, photo: Any) -> None:
        self.viewer, self.photo = unwrapped(viewer), unwrapped(photo)
        self.threshold = next((run.threshold for run in self.runs.values()), THRESHOLD)
        self.error: str | None = None
        stages = (run.stage for name, run in self.runs.items() if name in self.strokes)
        self.model = next((each.taught for each in stages if isinstance(each, TaughtMap)), None)
        self.stage = DetectDamage.checked(model=self.model)
        """The network to build on, the scale and the device."""
        self._pupil: list[Pupil] = []
        """Filled by the first task, since choosing a scale reads the photograph."""
        self._task: Task[TaughtModel | None] | None = None
        self._watched: list[CanvasLayer] = []
        self._stale = False
        self.photo.events.data.connect(self._start_over)

    @property
    def runs(self) -> dict[str, StageRun]:
        return taught_runs(self.viewer, self.photo)

    @property
    def strokes(self) -> dict[str, CanvasLayer]:
        """The layers of strokes on this photograph, by class."""
        mine = (each for each in self.viewer.layers if getattr(each, "over", None) is self.photo)
        return {str(each.metadata[TEACHES]): each for each in mine if TEACHES in each.metadata}

    @property
    def classes(self) -> list[str]:
        return [name for name in self.strokes if name != DAMAGE]

    @property
    def busy(self) -> bool:
        return self._stale or self._task is not None

    def add_class(self, name: str) -> str:
        name = class_name(name, self.classes)
        self.brush(name, YES)
        return name

    def brush(self, name: str, label: int) -> CanvasLayer:
        """Select the strokes of a class, ready to paint `label`, or to erase if that is 0."""
        layer = self.strokes.get(name) or self._add_strokes(name)
        self._watch()
        # Torch takes seconds to load, and so does a first stroke.
        Task(lambda _: import_module("napari_mural.training.teach_fit"))
        layers = self.viewer.layers
        layers.move(layers.index(layer), len(layers))
        layers.selection.active = layer
        layer.visible = True
        layer.selected_label = label or layer.selected_label
        layer.mode = "paint" if label else "erase"
        return layer

    def configure(self, stage: DetectDamage) -> None:
        if stage.model is None and isinstance(self.stage.model, TaughtModel):
            # A project's model has no path to show, and must not give way to the shipped one.
            stage = stage.model_copy(update={"model": self.stage.model})
        self.stage = stage
        self._start_over()

    def set_threshold(self, threshold: float) -> None:
        self.threshold = threshold
        for run in self.runs.values():
            run.set_threshold(threshold)

    def poll(self) -> None:
        self._watch()
        if self._task and self._task.done:
            task, self._task = self._task, None
            self.error = task.error
            if not task.error:
                self._show(task.value)
        if self._stale and not self._task:
            self._stale = False
            self._learn()

    def _watch(self) -> None:
        layers = list(self.strokes.values())
        for layer in layers:
            if layer not in self._watched:
                layer.canvas.edited.connect(self._edited, unique=True)
                # A project brings its model along, which must stay as it was saved.
                self._stale |= bool(layer.canvas.painted()) and not self.runs
        self._watched = layers

    def _edited(self) -> None:
        self._stale = True

    def _start_over(self) -> None:
        self._pupil, self._stale = [], bool(self.strokes)

    def _learn(self) -> None:
        canvases = {name: layer.canvas.snapshot() for name, layer in self.strokes.items()}
        pupil, source, stage = self._pupil, source_of(self.photo), self.stage

        def learn(progress: Progress) -> TaughtModel | None:
            damage = canvases.pop(DAMAGE, None)
            classes = {
                name: canvas
                for name, canvas in canvases.items()
                if any((tile >= YES).any() for tile in canvas.tiles().values())
            }
            if not (classes or (damage and damage.painted())):
                return None
            if not pupil:
                pupil.append(Pupil(source, stage))
            return pupil[0].learn(damage, classes, progress)

        self._task = Task(learn)

    def _show(self, model: TaughtModel | None) -> None:
        self.model, runs, layers = model, self.runs, self.viewer.layers
        active = layers.selection.active
        for name in self.strokes:
            run = runs.get(name)
            if model and name in model.heads:
                stage = TaughtMap.checked(model=model, kind=name, device=self.stage.device)
                if run:
                    run.update(stage)
                else:
                    self._add_map(stage)
            elif run:
                for layer in run.layers:
                    layers.remove(layer)
        # napari selects each new layer, which would take the brush out of the user's hand.
        if active in layers and layers.selection.active is not active:
            layers.selection.active = active

    def _add_map(self, stage: TaughtMap) -> None:
        run, layers = StageRun(self.viewer, self.photo, stage), self.viewer.layers
        run.threshold = self.threshold
        chance, mask = run.show(run.plan())
        below = min(map(layers.index, self.strokes.values()))
        layers.move_multiple([layers.index(chance), layers.index(mask)], below)
        if stage.kind != DAMAGE:
            # A survey takes the name of a further mask for its kind.
            mask.name = stage.kind
            colour_classes(self.viewer)
        elif untaught := find_run(self.viewer, self.photo, DetectDamage):
            for layer in untaught.layers:
                layer.visible = False

    def _add_strokes(self, name: str) -> CanvasLayer:
        colour = _COLOURS[len(self.classes) % len(_COLOURS)]
        no, yes = ("#00e676", "#ffab00") if name == DAMAGE else ("#ffffff", colour)
        layer = CanvasLayer(
            Canvas(self.photo.level_shapes[0]),
            self.photo,
            name=f"{self.photo.name} {name} strokes",
            colormap=DirectLabelColormap(color_dict={None: "transparent", NO: no, YES: yes}),
            opacity=0.9,
            metadata={VIEW_ONLY: True, TEACHES: name},
        )
        layer.brush_size = 6
        return self.viewer.add_layer(layer)
