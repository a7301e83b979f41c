"""Correct a drawing, and export its strokes as vector paths."""

from pathlib import Path
from typing import Any

from napari_mural.errors import MuralError
from napari_mural.io import Progress
from napari_mural.survey import Strokes
from napari_mural.survey.strokes import check_vector_output
from napari_mural.viewer.kinds import likely_kind
from napari_mural.viewer.layers import is_picture
from napari_mural.viewer.surveying import is_mask, plan_strokes
from napari_mural.widgets.brush import BrushBar
from napari_mural.widgets.controls import TaskBar, button, file_to_save
from napari_mural.widgets.panel import LayerChoice, Note, Panel, group
from napari_mural.widgets.project import ProjectBar
from napari_mural.widgets.scale import ScaleBox

_FORMATS = {".svg": "SVG", ".dxf": "DXF"}


class StrokesWidget(Panel):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.drawing = LayerChoice(self.viewer, _is_drawing, label="Drawing")
        self.damage = LayerChoice(self.viewer, is_mask, "nothing", label="Dash over")
        self.damage.tooltip = "Strokes that cross this damage are dashed, as conjecture."
        self.scale = ScaleBox(self, lambda: [self.drawing.value, self.damage.value])
        self.brush = BrushBar(self, self.drawing, "drawing", size=3)
        self.export = button("Export SVG or DXF…", self._ask_file, "Smooth paths, at true scale.")
        self.task, self.written, self.project = TaskBar(self), Note(), ProjectBar(self)
        self.fill(
            *(group(self.drawing, self.damage), self.scale),
            *(Note("Correct the drawing:"), self.brush),
            *(self.export, self.task, self.fault, self.written, self.project),
        )
        self.native.destroyed.connect(self.task.stop)

    def write(self, path: Path, *, overwrite: bool = False) -> None:
        with self.faults_shown():
            self._check()
            check_vector_output(path, overwrite=overwrite)
            trace = plan_strokes(self.viewer, self.drawing.value, self.damage.value)

            def work(progress: Progress) -> Strokes:
                strokes = trace(progress)
                strokes.write(path, overwrite=overwrite)
                return strokes

            def done(strokes: Strokes) -> None:
                unit = "at true scale" if strokes.record.pixel_size_mm else "in pixels"
                wrote = f"Wrote {len(strokes.lines):,} paths, {unit}, to {path}"
                self.written.say("\n".join([wrote, *strokes.notes]))

            self.written.say(None)
            self.task.start("Tracing", work, done)

    def poll(self) -> None:
        for part in (self.project, self.scale, self.task, self.brush):
            part.poll()
        self.export.enabled = not self.task.busy

    def _check(self) -> None:
        if self.drawing.value is None:
            raise MuralError("There is no drawing: run Line drawing first, or open a drawing.")
        self.scale.read()

    def _ask_file(self) -> None:
        with self.faults_shown():
            self._check()
            if chosen := file_to_save(self, "Export", "strokes", _FORMATS):
                self.write(chosen[0], overwrite=chosen[1])


def _is_drawing(layer: Any) -> bool:
    return is_picture(layer) and likely_kind(layer) == "drawing"
