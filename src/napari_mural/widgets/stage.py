"""The widget of a stage: a layer, its main parameters and a button. The rest folds away."""

from typing import Any, ClassVar

import numpy as np
from magicgui.widgets import CheckBox, PushButton
from qtpy.QtCore import QTimer

from napari_mural.errors import MuralError
from napari_mural.stages.base import Stage
from napari_mural.viewer.display import display_of
from napari_mural.viewer.kinds import kind_of, likely_kind
from napari_mural.viewer.layers import is_ink, is_picture
from napari_mural.viewer.live import live_of
from napari_mural.viewer.runs import StageRun, find_run
from napari_mural.viewer.scoring import SCORED
from napari_mural.widgets.controls import threshold_slider
from napari_mural.widgets.fields import Fields
from napari_mural.widgets.panel import Fold, LayerChoice, Note, Panel, group
from napari_mural.widgets.progress import WholeImage
from napari_mural.widgets.readout import Readout

_SETTLE_MILLISECONDS = 200
_VERBS = {
    "draw": "Draw lines",
    "refine": "Refine lines",
    "damage": "Detect damage",
    "heat map": "Show heat map",
}


class StageWidget(Panel):
    """Once its button has added a result, the controls act on that result at once."""

    stage: ClassVar[type[Stage]]

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        stage = self.stage
        self._shown: StageRun | None = None
        self._error: str | None = None
        self.layer = LayerChoice(self.viewer, self._suits, label="Layer")
        self.fields = Fields(stage)
        self.button = PushButton(text=_VERBS.get(stage.name, stage.name.capitalize()))
        self.button.tooltip = (stage.__doc__ or "").split("\n\n")[0]
        self.status, self.doubt = Note(), Note(style="color: #e6a100")
        self.whole = WholeImage(live_of(self.viewer))
        self.ink = CheckBox(text="Ink over the photograph")
        self.ink.tooltip = "Show the drawing on a transparent ground."
        self.threshold = threshold_slider()
        self.readout = Readout(self.viewer, stage.gives)

        controls = self.fields.controls
        main = [self.layer, *(controls[name] for name in stage.main)]
        rest = [each for name, each in controls.items() if name not in stage.main]
        self.more = Fold("More settings", group(*rest))
        self.fill(
            group(*main, *[self.threshold] * (stage.gives == "damage")),
            *[self.more] * bool(rest),
            *(self.button, self.fault, self.doubt, self.status, self.whole),
            *[self.ink] * (stage.gives == "drawing"),
            self.readout,
        )

        self._settle = QTimer(self.native)
        self._settle.setSingleShot(True)
        self._settle.timeout.connect(self._apply)
        for control in controls.values():
            control.changed.connect(self._edited)
        self.button.changed.connect(self.start)
        self.ink.changed.connect(self._restyle)
        self.threshold.changed.connect(self._restyle)
        self.viewer.layers.events.inserted.connect(self._choose_best)
        self._choose_best()

    @property
    def run(self) -> StageRun | None:
        """The result that the controls act on: the latest for the chosen layer."""
        return find_run(self.viewer, self.layer.value, self.stage)

    def start(self) -> None:
        """Add the result for the chosen layer, or bring the one it has up to date."""
        with self.faults_shown():
            source, stage = self.layer.value, self.fields.read()
            if source is None:
                wanted = "a drawing" if self.stage.takes[0] == "drawing" else "a photograph"
                raise MuralError(f"No layer suits: open {wanted} first.")
            run = self._shown = self.run or StageRun(self.viewer, source, stage)
            if run.result and isinstance(source.data, np.ndarray):
                # napari is not told when a script changes an array in place.
                run.read_again()
            run.update(stage)
            self._restyle()
            for layer in run.layers[-1:]:
                layer.visible = True

    def poll(self) -> None:
        run = self.run
        if run and run is not self._shown:
            self.fields.show(run.stage)
            with self.threshold.changed.blocked():
                self.threshold.value = run.threshold
        # A run that failed before it had a layer is no longer found.
        last, self._shown = run or self._shown, run
        error = last and (last.error or (last.result and last.result.error))
        if (error or None) != self._error and (error or run):
            self._error = error or None
            self.fault.say(self._error)
        result = run.result if run else None
        layer = run.layers[-1] if run and run.layers else None
        if layer is not None:
            with self.ink.changed.blocked():
                self.ink.value = is_ink(layer)
        self.status.say(_status(run))
        self.doubt.say(self._doubt())
        self.whole.follow(result)
        self.readout.follow(layer if self.stage.gives in SCORED else None, self.layer.value)

    def rest(self) -> None:
        self.readout.stop()

    def _doubt(self) -> str | None:
        """No refusal, since a sketch on white plaster is a photograph that looks like a drawing."""
        layer = self.layer.value
        if layer is None or self.stage.takes[0] != "photo":
            return None
        looks = {"drawing": "a drawing", "damage": "a mask"}.get(likely_kind(layer))
        return looks and f"{layer.name!r} looks like {looks}, and this widget needs a photograph."

    def _suits(self, layer: Any) -> bool:
        return is_picture(layer) and kind_of(layer) in self.stage.takes

    def _choose_best(self, event: Any = None) -> None:
        """Turn to a newly opened picture, but not to a result that was made from the chosen one."""
        try:
            self.layer.reset_choices()
        except RuntimeError:
            return
        candidates = [event.value] if event else [self.viewer.layers.selection.active]
        candidates += [] if event else self.layer.choices
        for layer in candidates:
            if layer in self.layer.choices and likely_kind(layer) == self.stage.takes[0]:
                if not (event and self.run and display_of(layer)):
                    self.layer.value = layer
                return

    def _edited(self) -> None:
        self._settle.start(_SETTLE_MILLISECONDS)

    def _apply(self) -> None:
        if run := self.run:
            with self.faults_shown():
                self._error = None
                run.update(self.fields.read())

    def _restyle(self) -> None:
        if run := self.run:
            run.set_threshold(round(self.threshold.value, 2))
            if self.stage.gives == "drawing":
                run.set_ink(self.ink.value)


def _status(run: StageRun | None) -> str | None:
    if run is None or run.result is None:
        return "Checking the image and the model…" if run else None
    result = run.result
    how = "set by you" if run.stage.scale else "automatic"
    done = " The whole image is done." if len(result.kept) == result.tile_count else ""
    return f"Scale {result.record.scale:g}, {how}: lower gives more detail, higher less.{done}"
