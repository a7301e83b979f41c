"""The comparison panel: every drawing or mask in the viewer, as a table and a radar chart."""

from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path

from magicgui.widgets import Container, Label, PushButton, Table
from qtpy.QtCore import Qt
from qtpy.QtGui import QPixmap
from qtpy.QtWidgets import QFileDialog, QHeaderView, QStyledItemDelegate

from napari_mural.io import Progress
from napari_mural.viewer.scoreboard import Scoreboard
from napari_mural.viewer.workers import Task
from napari_mural.widgets.controls import row
from napari_mural.widgets.panel import Note, Panel, group

_CHART_DPI = 72


class Scores(Container):
    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self._task: Task[tuple[Scoreboard, bytes]] | None = None
        self.board: Scoreboard | None = None
        self.heading = Note()
        self.cancel = PushButton(text="Cancel")
        self.table = Table()
        self.table.read_only = True
        # magicgui's own would print the figures anew, with other digits.
        self.table.native.setItemDelegate(QStyledItemDelegate(self.table.native))
        self.table.native.horizontalHeader().setSectionResizeMode(
            QHeaderView.ResizeMode.ResizeToContents
        )
        self.chart = Label()
        self.chart.native.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.save_table = PushButton(text="Save table…")
        self.save_chart = PushButton(text="Save chart…")
        buttons = row(self.save_table, self.save_chart)
        self._results = group(self.table, self.chart, buttons, labels=False)
        super().__init__(widgets=[self.heading, self.cancel, self._results], labels=False)
        self.margins = (0, 0, 0, 0)
        self.cancel.native.hide()
        self._results.native.hide()
        self.cancel.changed.connect(self.stop)
        self.save_table.changed.connect(self._save_table)
        self.save_chart.changed.connect(self._save_chart)

    def start(self, work: Callable[[Progress], Scoreboard]) -> None:
        self.stop()
        self._task = Task(partial(_with_chart, work, self.native.devicePixelRatioF()))
        self.board = None
        self._results.native.hide()

    def stop(self) -> None:
        if self._task:
            self._task.cancel()

    def poll(self) -> None:
        task = self._task
        self.cancel.native.setHidden(task is None or task.done)
        if task and not task.done:
            self.heading.say(f"Scoring… {task.share:.0%}")
        elif task:
            self._task = None
            self.heading.say(task.error)
            if task.value:
                self._show(*task.value)

    def _show(self, board: Scoreboard, chart: bytes) -> None:
        self.board, readings = board, board.readings()
        figures = {
            name: {each.name: each.text for each in found if each.name != "Note"}
            for name, found in readings.items()
        }
        explained = {each.name: each.explanation for found in readings.values() for each in found}
        rows = [name for name in explained if name != "Note"]
        self.table.value = {
            "data": [[column.get(name, "") for column in figures.values()] for name in rows],
            "index": rows,
            "columns": [name.replace(" ", "\n") for name in figures],
        }
        table = self.table.native
        for number, name in enumerate(rows):
            table.verticalHeaderItem(number).setToolTip(explained[name])
        table.resizeRowsToContents()
        header = table.horizontalHeader().sizeHint().height()
        table.setFixedHeight(table.verticalHeader().length() + header + 24)
        picture = QPixmap()
        picture.loadFromData(chart)
        picture.setDevicePixelRatio(self.native.devicePixelRatioF())
        self.chart.native.setPixmap(picture)
        self.chart.native.setHidden(not chart)
        self.save_chart.enabled = bool(chart)
        notes = dict.fromkeys(note for each in board.scores.values() for note in each.notes)
        hint = [] if chart else ["The radar chart needs a reference."]
        self.heading.say("\n".join([f"{board.title}.", *notes, *hint]))
        self._results.native.show()

    def _save_table(self) -> None:
        self._save(Scoreboard.save_table, "scores.csv", "Table (*.csv)")

    def _save_chart(self) -> None:
        self._save(Scoreboard.save_chart, "scores.png", "Chart (*.png *.svg *.pdf)")

    def _save(self, save: Callable[[Scoreboard, Path], None], name: str, formats: str) -> None:
        path, _ = QFileDialog.getSaveFileName(self.native, "Save", name, formats)
        if path and self.board:
            with self._panel.faults_shown():
                save(self.board, Path(path))


def _with_chart(
    work: Callable[[Progress], Scoreboard], sharpness: float, progress: Progress
) -> tuple[Scoreboard, bytes]:
    board, chart = work(progress), BytesIO()
    if figure := board.radar():
        figure.savefig(chart, format="png", dpi=_CHART_DPI * sharpness)
    return board, chart.getvalue()
