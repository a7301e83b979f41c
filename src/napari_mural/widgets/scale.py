"""The size of a pixel on the wall: typed, measured along a scale bar, or from the file."""

from collections.abc import Callable
from typing import Any

from magicgui.widgets import Container, LineEdit

from napari_mural.errors import MuralError
from napari_mural.survey import parse_length, pixel_size_from_bar
from napari_mural.survey.units import millimetres
from napari_mural.viewer.layers import placement_of
from napari_mural.viewer.surveying import change_work, pixel_size_of, work_on
from napari_mural.widgets.controls import button, row
from napari_mural.widgets.panel import Note, Panel, group

_BAR = "scale bar"


class ScaleBox(Container):
    """The scale of the first of `layers()`, or else of another of them. Call `poll` often."""

    def __init__(self, panel: Panel, layers: Callable[[], list[Any]]) -> None:
        self._panel, self._layers = panel, layers
        self._shown: tuple[Any, ...] | None = None
        self._bar: Any = None
        self.size = LineEdit(tooltip="One pixel on the wall, such as 0.5mm or 300 µm.")
        self.measure = button("Measure…", self._draw, "Draw a line along a scale bar.")
        self.length = LineEdit(label="Its length", tooltip="The line's true length on the wall.")
        self.length.native.setPlaceholderText("such as 10 cm, then Enter")
        hint = Note("Drag a line along the scale bar, or along anything of known length.")
        self._measuring = group(hint, group(self.length), labels=False)
        sizes = group(row(self.size, self.measure, label="Pixel size"))
        super().__init__(widgets=[sizes, self._measuring], labels=False)
        self.margins = (0, 0, 0, 0)
        self._measuring.native.hide()
        self.size.native.editingFinished.connect(self._typed)
        self.length.native.returnPressed.connect(self._measured)

    def read(self) -> float | None:
        """Millimetres per pixel. Text that is no length is an error, and never means pixels."""
        self.poll()
        if self._bar in list(self._panel.viewer.layers) and self._bar.nshapes:
            self._take_bar()
        self._take_text()
        return self.value

    @property
    def value(self) -> float | None:
        return pixel_size_of(self._panel.viewer, *self._layers())

    def poll(self) -> None:
        state = (self._layers()[0], self._given(), self.value)
        if state != self._shown:
            earlier, self._shown = self._shown, state
            # A size that was typed before there was a mask waits for one.
            if state[1] or (earlier and earlier[0] is not None):
                self.size.value = _text(state[1])
            known = f"{_text(state[2])}, from the image" if state[2] else "such as 0.5 mm"
            self.size.native.setPlaceholderText(known)
        self._measuring.native.setHidden(self._bar not in list(self._panel.viewer.layers))

    def _given(self) -> float | None:
        layer = self._layers()[0]
        return None if layer is None else work_on(self._panel.viewer, layer).pixel_size_mm

    def _typed(self) -> None:
        with self._panel.faults_shown():
            self._take_text()

    def _take_text(self) -> None:
        layer = self._layers()[0]
        if layer is not None and self.size.value != _text(self._given()):
            size = parse_length(self.size.value) if self.size.value.strip() else None
            change_work(self._panel.viewer, layer, pixel_size_mm=size)
            self.size.value = _text(size)

    def _draw(self) -> None:
        viewer, layer = self._panel.viewer, self._layers()[0]
        with self._panel.faults_shown():
            if layer is None:
                raise MuralError("There is nothing to measure: choose a layer first.")
            if self._bar in list(viewer.layers):
                viewer.layers.remove(self._bar)
            width = 2 / viewer.scene.camera.zoom / abs(layer.scale[0])
            self._bar = viewer.add_shapes(
                name=_BAR, edge_color="cyan", edge_width=width, **placement_of(layer)
            )
            self._bar.mode = "add_line"
            self.poll()

    def _measured(self) -> None:
        with self._panel.faults_shown():
            self._take_bar()

    def _take_bar(self) -> None:
        viewer, layer, bar = self._panel.viewer, self._layers()[0], self._bar
        if layer is None or not bar.nshapes or bar.shape_type[-1] not in ("line", "path"):
            raise MuralError("There is no line yet: draw one along the scale bar.")
        if not self.length.value.strip():
            raise MuralError("The line has no length yet: type it, or delete its layer.")
        points = [layer.world_to_data(bar.data_to_world(point)) for point in bar.data[-1]]
        size = millimetres(pixel_size_from_bar(points, self.length.value))
        change_work(viewer, layer, pixel_size_mm=size)
        viewer.layers.remove(bar)
        viewer.layers.selection.active = layer
        self.poll()


def _text(size: float | None) -> str:
    return f"{size:.6g} mm" if size else ""
