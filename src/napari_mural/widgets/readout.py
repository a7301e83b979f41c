"""Scores that follow the view, a drawn region or the whole image."""

from functools import partial
from html import escape
from typing import Any

from magicgui.widgets import ComboBox, Container, Label
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QSizePolicy

from napari_mural import metrics
from napari_mural.errors import MuralError
from napari_mural.records import Kind
from napari_mural.viewer import scoring
from napari_mural.viewer.area import Area
from napari_mural.viewer.kinds import kind_of
from napari_mural.viewer.layers import is_picture, on_edit
from napari_mural.viewer.scorable import Scorable, score
from napari_mural.viewer.workers import Task
from napari_mural.widgets.panel import LayerChoice, Note, group


def scope_choice() -> ComboBox:
    return ComboBox(
        label="Score",
        choices=scoring.SCOPES,
        tooltip="A drawn region is the inside of the selected, or last, shape of a Shapes layer.",
    )


def reference_choice(viewer: Any, kind: Kind | None = None) -> LayerChoice:
    """An image with no record may be anything, so the scores judge whether it can serve."""

    def suits(layer: Any) -> bool:
        kinds = ("photo", kind) if kind else ("photo", "drawing", "damage")
        return is_picture(layer) and kind_of(layer) in kinds

    tooltip = "A tracing or a mask of the same size, to score against."
    return LayerChoice(viewer, suits, "none", label="Reference", tooltip=tooltip)


class _Watched:
    """A layer's pixels for scoring, taken anew when it is painted on or given other data."""

    def __init__(self, layer: Any) -> None:
        self.layer = layer
        self._taken: Scorable | None = None
        on_edit(layer, self._changed)

    @property
    def scorable(self) -> Scorable:
        self._taken = self._taken or Scorable.of(self.layer)
        return self._taken

    def _changed(self) -> None:
        self._taken = None


class Readout(Container):
    """Call `follow` often: it starts, drops and shows scores as the view and the layers change."""

    def __init__(self, viewer: Any, kind: Kind) -> None:
        self._viewer, self._kind = viewer, kind
        self._watched: dict[str, _Watched] = {}
        self._asked: tuple[Any, ...] | None = None
        self._task: Task[Any] | None = None
        self.readings: list[metrics.Reading] = []
        self.scope = scope_choice()
        self.reference = reference_choice(viewer, kind)
        self.heading = Note()
        self.table = Label()
        self.table.native.setTextFormat(Qt.TextFormat.RichText)
        self.table.native.setWordWrap(True)
        self.table.native.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        choices = group(self.scope) if kind == "enhanced" else group(self.scope, self.reference)
        super().__init__(widgets=[choices, self.heading, self.table], labels=False)
        self.margins = (0, 10, 0, 0)
        self.native.hide()

    def follow(self, layer: Any, photo: Any = None) -> None:
        """Score `layer`, if there is one. An enhanced image is scored against its `photo`."""
        self.native.setHidden(layer is None)
        if layer is None:
            self._watched = {}
            self._wait(None)
            return
        try:
            self._ask(layer, photo if self._kind == "enhanced" else self.reference.value)
        except MuralError as error:
            self._wait(str(error))

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
            self._asked = None

    def _ask(self, layer: Any, reference: Any) -> None:
        scope = self.scope.value
        area = scoring.area_for(self._viewer, layer, scope)
        if scope == "view":
            scoring.check_view(layer, area.window)
            scoring.check_filled(layer, area.window)
        asked: tuple[Any, ...] = (
            self._take("result", layer),
            self._take("reference", reference),
            area,
        )
        if (*asked, scope) != self._asked:
            self._wait(None, keep_figures=True)
            # A cancelled score ends with its tile. Until then a pan starts no further one.
            if self._task and not self._task.done:
                return
            self._asked = (*asked, scope)
            self._task = Task(partial(score, self._kind, *asked))
        if self._task and self._task.done:
            task, self._task = self._task, None
            self._show(metrics.readout(task.value) if task.value else [])
            self.heading.say(task.error or _heading(scope, area))
        elif self._task:
            self.heading.say(f"Scoring the {scope}… {self._task.share:.0%}")

    def _take(self, role: str, layer: Any) -> Scorable | None:
        if layer is None:
            return None
        if role not in self._watched or self._watched[role].layer is not layer:
            self._watched[role] = _Watched(layer)
        return self._watched[role].scorable

    def _wait(self, reason: str | None, keep_figures: bool = False) -> None:
        self.stop()
        self._asked, self.readings = None, []
        self.heading.say(reason or "Scoring…")
        if keep_figures:
            self.table.enabled = False
        else:
            self._show([])

    def _show(self, readings: list[metrics.Reading]) -> None:
        self.readings, self.table.enabled = readings, True
        self.table.value = "".join(
            f'<p style="margin: 0 0 5px 0">{escape(each.name)} &nbsp;<b>{escape(each.text)}</b><br>'
            f'<small style="color: #969ca4">{escape(each.explanation)}</small></p>'
            for each in readings
        )


def _heading(scope: str, area: Area) -> str:
    height, width = area.shape
    return f"For the {scope}, {'within ' * bool(area.outline)}{width:,} × {height:,} px"
