"""The buttons that correct a mask or a drawing."""

from collections.abc import Callable
from functools import partial
from typing import Any

from magicgui.widgets import Container

from napari_mural.errors import MuralError
from napari_mural.pixels import is_labels
from napari_mural.records import Kind
from napari_mural.viewer.brush import brush_for, correctable, find_brush
from napari_mural.viewer.corrections import ADDED, REMOVED
from napari_mural.viewer.surveying import work_on
from napari_mural.widgets.controls import button, row
from napari_mural.widgets.panel import LayerChoice, Panel

_TOOLS = {
    "Add": (ADDED, "Paint in what was missed. The brush's size is in napari's layer controls."),
    "Remove": (REMOVED, "Paint out what is wrong."),
    "Revert": (0, "Rub out corrections, so that the first result shows again."),
}


class BrushBar(Container):
    """Corrects the layer in `choice`. A second click puts a tool down. Call `poll` often."""

    def __init__(self, panel: Panel, choice: LayerChoice, kind: Kind, size: int) -> None:
        self._panel, self._choice, self._kind, self._size = panel, choice, kind, size
        self.tools = {
            name: button(name, partial(self._take, label), tip)
            for name, (label, tip) in _TOOLS.items()
        }
        for tool in self.tools.values():
            tool.native.setCheckable(True)
        self.undo = button("Undo", partial(self._do, lambda brush: brush.undo()), "Ctrl+Z")
        self.redo = button("Redo", partial(self._do, lambda brush: brush.redo()), "Ctrl+Shift+Z")
        super().__init__(widgets=[row(*self.tools.values(), self.undo, self.redo)], labels=False)
        self.margins = (0, 0, 0, 0)

    def poll(self) -> None:
        held = self._held()
        for name, (label, _) in _TOOLS.items():
            with self.tools[name].changed.blocked():
                self.tools[name].native.setChecked(label == held)
        self.undo.enabled = self.redo.enabled = self._brush() is not None

    def _brush(self) -> Any:
        layer = self._choice.value
        if layer is None or is_labels(layer):
            return layer
        return find_brush(self._panel.viewer, layer)

    def _held(self) -> int | None:
        brush = self._brush()
        if brush is None or brush is not self._panel.viewer.layers.selection.active:
            return None
        if brush is self._choice.value:
            return {"paint": ADDED, "erase": REMOVED}.get(brush.mode)
        return {"paint": brush.selected_label, "erase": 0}.get(brush.mode)

    def _do(self, act: Callable[[Any], object]) -> None:
        if (brush := self._brush()) is not None:
            act(brush)

    def _take(self, label: int) -> None:
        viewer, layer = self._panel.viewer, self._choice.value
        with self._panel.faults_shown():
            if layer is None:
                raise MuralError("There is nothing to correct: choose a layer first.")
            if self._held() == label:
                self._brush().mode = "pan_zoom"
                return
            if is_labels(layer):
                # A Labels layer is a person's own work, and is painted on directly.
                if not (label and layer.editable):
                    raise MuralError(f"Edit {layer.name!r} with napari's own tools.")
                brush, label = layer, layer.selected_label * (label == ADDED)
            else:
                layer = correctable(viewer, layer, self._kind, work_on(viewer, layer).damage_is)
                self._choice.value, new = layer, find_brush(viewer, layer) is None
                brush = brush_for(viewer, layer)
                brush.brush_size = self._size if new else brush.brush_size
            layer.visible = brush.visible = True
            viewer.layers.selection.active = brush
            brush.selected_label = label or brush.selected_label
            brush.mode = "paint" if label else "erase"
