"""Buttons in rows, the threshold, a question, and a bar for one task."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from magicgui.widgets import Container, FloatSlider, ProgressBar, PushButton
from qtpy.QtCore import QEvent, QObject
from qtpy.QtWidgets import QDoubleSpinBox, QFileDialog, QLineEdit, QMessageBox

from napari_mural.io import Progress
from napari_mural.stages.mask import THRESHOLD
from napari_mural.viewer.workers import Task
from napari_mural.widgets.panel import Panel, group


def button(text: str, act: Callable[[], object], tooltip: str = "") -> PushButton:
    made = PushButton(text=text, tooltip=tooltip)
    made.changed.connect(lambda: act())
    return made


def row(*widgets: Any, **options: Any) -> Container:
    return group(*widgets, labels=False, layout="horizontal", **options)


class EitherDecimalMark(QObject):
    """Makes a box take both point and comma. Qt drops the foreign one, and reads 1,5 as 15."""

    def __init__(self, box: QDoubleSpinBox) -> None:
        super().__init__(box)
        box.installEventFilter(self)

    def eventFilter(self, box: Any, event: Any) -> bool:
        if event.type() != QEvent.Type.KeyPress or event.text() not in (".", ","):
            return False
        box.findChild(QLineEdit).insert(box.locale().decimalPoint())
        return True


def threshold_slider() -> FloatSlider:
    slider = FloatSlider(label="Threshold", value=THRESHOLD, min=0.01, max=0.99, step=0.01)
    slider.tooltip = "The mask holds all that is at least this likely to be damage."
    EitherDecimalMark(slider.native.findChild(QDoubleSpinBox))
    return slider


def agreed(widget: Any, question: str) -> bool:
    answers = QMessageBox.StandardButton
    choices = answers.Yes | answers.No
    return (
        QMessageBox.question(widget.native, "Mural", question, choices, answers.No) == answers.Yes
    )


def file_to_save(
    widget: Any, title: str, name: str, formats: dict[str, str]
) -> tuple[Path, bool] | None:
    """A path that ends in one of the suffixes of `formats`, and whether it may be replaced."""
    suffixes = {f"{label} (*{suffix})": suffix for suffix, label in formats.items()}
    typed, chosen = QFileDialog.getSaveFileName(widget.native, title, name, ";;".join(suffixes))
    if not typed:
        return None
    # The dialog has asked about replacing the file only under the name as typed.
    asked = typed.lower().endswith(tuple(formats))
    return Path(typed if asked else typed + suffixes[chosen]), asked


class TaskBar(Container):
    """Progress and Cancel for one task at a time. Call `poll` often."""

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self._running: tuple[Task[Any], Callable[[Any], object]] | None = None
        self.bar = ProgressBar()
        self.cancel = button("Cancel", self.stop)
        super().__init__(widgets=[self.bar, self.cancel], labels=False, layout="horizontal")
        self.margins = (0, 0, 0, 0)
        self.native.hide()

    @property
    def busy(self) -> bool:
        return self._running is not None

    def start(
        self, title: str, work: Callable[[Progress], Any], then: Callable[[Any], object]
    ) -> None:
        """`then` gets the work's value, on the GUI thread."""
        self.stop()
        self._running = Task(work), then
        self.bar.native.setFormat(f"{title} %p%")
        self.bar.native.setValue(0)
        self.native.show()

    def stop(self) -> None:
        if self._running:
            self._running[0].cancel()

    def poll(self) -> None:
        if self._running is None:
            return
        task, then = self._running
        self.bar.native.setValue(round(self.bar.max * task.share))
        if task.done:
            self._running = None
            self.native.hide()
            if task.error:
                self._panel.fault.say(task.error)
            else:
                with self._panel.faults_shown():
                    then(task.value)
