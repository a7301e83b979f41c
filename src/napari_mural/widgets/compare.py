"""The Compare widget: side by side, the wipe, the difference layer and the scores of all layers."""

from functools import partial
from typing import Any

from magicgui.widgets import Label, PushButton, Slider

from napari_mural.errors import MuralError
from napari_mural.viewer import scoring
from napari_mural.viewer.compare import comparison_of
from napari_mural.viewer.difference import COLOURS, add_difference, plan_difference
from napari_mural.viewer.display import display_of
from napari_mural.viewer.kinds import kind_of, likely_kind
from napari_mural.viewer.layers import is_picture
from napari_mural.viewer.result import Result
from napari_mural.viewer.scorable import Scorable
from napari_mural.viewer.scoreboard import score_all
from napari_mural.viewer.workers import Task
from napari_mural.widgets.panel import LayerChoice, Note, Panel, group
from napari_mural.widgets.readout import reference_choice, scope_choice
from napari_mural.widgets.scores import Scores


class CompareWidget(Panel):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.comparison = comparison_of(self.viewer)
        self._difference: tuple[Task[Result], Any] | None = None
        self._scored: list[Any] = []

        self.side_by_side = PushButton()
        self.hint = Note("Select two to four layers in the layer list.", "color: #969ca4")
        self.photo = LayerChoice(self.viewer, _is_photo, label="Photograph")
        self.wipe = PushButton()
        self.position = Slider(value=500, max=1000, readout=False, tooltip="Where the wipe ends.")
        self.reference = reference_choice(self.viewer)
        self.result = LayerChoice(self.viewer, _is_result, label="Result")
        self.difference = PushButton(text="Show the difference")
        self.legend = Label(
            value=" &nbsp; ".join(
                f'<span style="color: {colour}">■</span> {name}' for name, colour in COLOURS.items()
            )
        )
        self.scope = scope_choice()
        self.score = PushButton()
        self.score.tooltip = "Scores every layer of the same kind as the chosen result."
        self.scores = Scores(self)

        self.fill(
            *(self.side_by_side, self.hint, self.fault),
            *(_title("Wipe"), group(self.photo), self.wipe, self.position),
            *(_title("Against a reference"), group(self.result, self.reference, self.scope)),
            *(self.difference, self.legend, self.score, self.scores),
        )
        self.legend.native.hide()

        self.side_by_side.changed.connect(self._side_by_side)
        self.wipe.changed.connect(self._toggle_wipe)
        self.position.changed.connect(self._move_wipe)
        self.photo.changed.connect(self._move_wipe)
        self.difference.changed.connect(self._plan_difference)
        self.score.changed.connect(self._score)
        self.native.destroyed.connect(self.scores.stop)
        self.viewer.layers.events.removed.connect(self._removed)
        self.poll()

    def poll(self) -> None:
        apart, wiping = self.comparison.is_side_by_side, self.comparison.wipe is not None
        self.side_by_side.text = "Back to one view" if apart else "Side by side"
        self.wipe.text = "End the wipe" if wiping else "Wipe over the photograph"
        self.position.native.setHidden(not wiping)
        masks = self.result.value is not None and likely_kind(self.result.value) == "damage"
        self.score.text = "Score all masks" if masks else "Score all drawings"
        self.scores.poll()
        if self._difference and self._difference[0].done:
            (task, layer), self._difference = self._difference, None
            self.fault.say(task.error)
            if task.value:
                self.comparison.end()
                add_difference(self.viewer, task.value, layer)
                self.legend.native.show()

    def _removed(self, event: Any) -> None:
        if event.value in self._scored:
            self._scored = []
            self.scores.stop()

    def _side_by_side(self) -> None:
        with self.faults_shown():
            layers = self.viewer.layers
            if self.comparison.is_side_by_side:
                self.comparison.end()
            else:
                self.comparison.side_by_side([each for each in layers if each in layers.selection])

    def _toggle_wipe(self) -> None:
        with self.faults_shown():
            if self.comparison.wipe:
                self.comparison.end()
            elif self.photo.value is None:
                raise MuralError("There is no photograph to wipe: open one first.")
            else:
                self.comparison.wipe_over(self.photo.value, self.position.value / self.position.max)

    def _move_wipe(self) -> None:
        if self.comparison.wipe and self.photo.value is not None:
            self.comparison.wipe_over(self.photo.value, self.position.value / self.position.max)

    def _chosen(self) -> tuple[Any, Any, Any]:
        if self.result.value is None:
            raise MuralError("There is nothing to compare: add a drawing or a damage mask first.")
        return likely_kind(self.result.value), self.result.value, self.reference.value

    def _plan_difference(self) -> None:
        with self.faults_shown():
            kind, layer, reference = self._chosen()
            if reference is None or reference is layer:
                raise MuralError("Choose another layer as the reference.")
            pair = Scorable.of(layer), Scorable.of(reference)
            self._difference = Task(lambda _: plan_difference(kind, *pair)), layer

    def _score(self) -> None:
        with self.faults_shown():
            kind, _, reference = self._chosen()
            scope = self.scope.value
            layers = scoring.rivals(self.viewer, kind, reference)
            areas = [scoring.area_for(self.viewer, layer, scope) for layer in layers]
            if scope == "view":
                for layer, area in zip(layers, areas, strict=True):
                    scoring.check_view(layer, area.window)
            results = list(zip(map(Scorable.of, layers), areas, strict=True))
            truth = None if reference is None else Scorable.of(reference)
            self._scored = [*layers, reference]
            self.scores.start(partial(score_all, kind, results, truth, scope))


def _title(text: str) -> Note:
    return Note(text, "font-weight: bold; padding-top: 8px")


def _is_photo(layer: Any) -> bool:
    return is_picture(layer) and kind_of(layer) in ("photo", "enhanced") and not display_of(layer)


def _is_result(layer: Any) -> bool:
    return is_picture(layer) and likely_kind(layer) in ("drawing", "damage")
