"""Paint a few strokes, and the maps follow."""

from functools import partial
from pathlib import Path
from typing import Any

from magicgui.widgets import ComboBox, LineEdit, PushButton
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QApplication

from napari_mural.errors import MuralError
from napari_mural.models.taught import DAMAGE, SUFFIX
from napari_mural.stages.damage import DetectDamage
from napari_mural.training.teach_examples import NO, YES
from napari_mural.viewer.kinds import kind_of
from napari_mural.viewer.layers import is_picture
from napari_mural.viewer.live import live_of
from napari_mural.viewer.surveying import uncover
from napari_mural.viewer.teaching import Teaching
from napari_mural.widgets.controls import file_to_save, row, threshold_slider
from napari_mural.widgets.fields import Fields
from napari_mural.widgets.panel import Fold, LayerChoice, Note, Panel, group
from napari_mural.widgets.progress import WholeImage

_SETTINGS = ("scale", "model", "device")


class TeachWidget(Panel):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self._teachings: dict[Any, Teaching] = {}
        self._shown: Teaching | None = None
        self._error: str | None = None
        self._in_front = False
        self._saved: tuple[object, str] = (None, "")
        self.layer = LayerChoice(self.viewer, _suits, label="Layer")
        self.kind = ComboBox(choices=self._kinds, label="Class")
        self.threshold = threshold_slider()
        self.brushes = {label: PushButton(text="Erase") for label in (YES, NO, 0)}
        for label, button in self.brushes.items():
            button.native.setCheckable(True)
            button.native.setStyleSheet("QPushButton:checked { background: #2d6cb5 }")
            button.changed.connect(partial(self._clicked, label))
        self.status = Note()
        self.whole = WholeImage(live_of(self.viewer))
        self.save_button = PushButton(text="Save model…")
        self.save_button.tooltip = "A file for Detect damage, or for napari-mural damage --model."
        self.new_name = LineEdit()
        self.new_name.native.setPlaceholderText("salt, soot, old repair…")
        self.add_button = PushButton(text="Add class")
        self.fields = Fields(DetectDamage)
        settings = [self.fields.controls[name] for name in _SETTINGS]
        self.fill(
            group(self.layer, self.kind, self.threshold),
            row(*self.brushes.values()),
            *(self.fault, self.status, self.whole, self.save_button),
            Fold("Your own classes", row(self.new_name, self.add_button)),
            Fold("More settings", group(*settings)),
        )
        for control in settings:
            control.changed.connect(self._configure)
        self.kind.native.activated.connect(lambda _: self.paint(YES))
        self.threshold.changed.connect(self._cut)
        self.add_button.changed.connect(self.add_class)
        self.new_name.native.returnPressed.connect(self.add_class)
        self.save_button.changed.connect(self._ask_and_save)
        self._prefer_photograph()
        self.poll()

    @property
    def teaching(self) -> Teaching | None:
        photo = self.layer.value
        if photo is not None and photo not in self._teachings:
            self._teachings[photo] = Teaching(self.viewer, photo)
        return self._teachings.get(photo)

    def paint(self, label: int) -> None:
        """Take up the brush for the chosen class: 2 shows it, 1 shows its absence, 0 erases."""
        with self.faults_shown():
            self._needed().brush(self.kind.value, label)
            uncover(self.viewer, self.layer.value)

    def add_class(self) -> None:
        with self.faults_shown():
            name = self._needed().add_class(self.new_name.value)
            uncover(self.viewer, self.layer.value)
            self.kind.reset_choices()
            self.kind.value, self.new_name.value = name, ""

    def save(self, path: Path, *, overwrite: bool = False) -> None:
        with self.faults_shown():
            teaching = self._needed()
            if teaching.model is None or teaching.busy or teaching.error:
                raise MuralError("The strokes have not been learned yet: paint some, and wait.")
            teaching.model.save(path, overwrite=overwrite)
            self._saved = teaching.model, f" Saved as {path.name}."

    def poll(self) -> None:
        self._learn()
        self._in_front = True
        teaching = self.teaching
        if list(self.kind.choices) != self._kinds():
            self.kind.reset_choices()
        if teaching and teaching is not self._shown:
            self.fields.show(teaching.stage)
            self.threshold.value = teaching.threshold
        self._shown, name = teaching, self.kind.value
        run = teaching.runs.get(name) if teaching else None
        error = teaching and (teaching.error or (run and run.result and run.result.error))
        if (error or None) != self._error:
            self._error = error or None
            self.fault.say(self._error)
        strokes = teaching.strokes.get(name) if teaching else None
        held = None
        if strokes is not None and self.viewer.layers.selection.active is strokes:
            held = {"erase": 0, "pan_zoom": None}.get(strokes.mode, strokes.selected_label)
        short = name if len(name) <= 12 else f"{name[:11]}…"
        self.brushes[YES].text = short[0].upper() + short[1:]
        self.brushes[NO].text = "Intact" if name == DAMAGE else f"Not {short}"
        for label, button in self.brushes.items():
            with button.changed.blocked():
                button.native.setChecked(label == held)
        self.save_button.enabled = bool(teaching and teaching.model and not teaching.busy)
        self.whole.follow(run.result if run else None)
        self.status.say(self._status(teaching, name))

    def rest(self) -> None:
        """Put the brush down, or a click on the wall that was meant for a survey would teach."""
        if self._in_front:
            self._in_front = False
            for teaching in self._teachings.values():
                for strokes in teaching.strokes.values():
                    strokes.mode = "pan_zoom"
        self._learn()

    def _learn(self) -> None:
        """Strokes are learned even while another widget is in front."""
        layers = self.viewer.layers
        self._teachings = {key: each for key, each in self._teachings.items() if key in layers}
        # A new layer in the middle of a stroke would break it off.
        if QApplication.mouseButtons() == Qt.MouseButton.NoButton:
            for teaching in self._teachings.values():
                teaching.poll()

    def _status(self, teaching: Teaching | None, name: str) -> str:
        if teaching is None:
            return "Open a photograph."
        if teaching.busy:
            return "Learning…"
        model = teaching.model
        if model is None or name not in model.heads:
            return f"Choose a brush, and paint a few short strokes on {name} and beside it."
        saved = self._saved[1] if self._saved[0] is model else ""
        return f"Taught at scale {model.scale:g}. Paint where the map is wrong.{saved}"

    def _kinds(self, _: object = None) -> list[str]:
        return [DAMAGE, *(sorted(self.teaching.classes) if self.teaching else ())]

    def _needed(self) -> Teaching:
        if self.teaching is None:
            raise MuralError("No layer suits: open a photograph first.")
        return self.teaching

    def _prefer_photograph(self) -> None:
        for layer in (self.viewer.layers.selection.active, *self.layer.choices):
            if layer in self.layer.choices and kind_of(layer) == "photo":
                self.layer.value = layer
                return

    def _clicked(self, label: int, *_: object) -> None:
        self.paint(label)

    def _cut(self) -> None:
        if self.teaching:
            self.teaching.set_threshold(round(self.threshold.value, 2))

    def _configure(self) -> None:
        with self.faults_shown():
            stage = self.fields.read()
            assert isinstance(stage, DetectDamage)
            self._needed().configure(stage)

    def _ask_and_save(self) -> None:
        if chosen := file_to_save(self, "Save the model", f"taught{SUFFIX}", {SUFFIX: "Models"}):
            self.save(chosen[0], overwrite=chosen[1])


def _suits(layer: Any) -> bool:
    return is_picture(layer) and kind_of(layer) in DetectDamage.takes
