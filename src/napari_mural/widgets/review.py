"""Go through a survey's regions, and confirm, reject or reclassify them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from magicgui.widgets import ComboBox, Container
from qtpy.QtWidgets import QComboBox

from napari_mural.errors import MuralError
from napari_mural.survey import Survey
from napari_mural.survey.regions import Status
from napari_mural.viewer.outlines import Outlines
from napari_mural.viewer.surveying import decide
from napari_mural.widgets.controls import button, row
from napari_mural.widgets.panel import Panel
from napari_mural.widgets.regions import RegionTable

_CLICK = 4
"""A mouse that moves fewer pixels than this has clicked, and not panned."""


class Review(Container):
    """Call `poll` often."""

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self.survey: Survey | None = None
        self.mask: Any = None
        self.version = 0
        """Rises with each new survey and each decision."""
        self._outlines: Outlines | None = None
        self._selected: list[int] = []
        self._kinds: list[str] = []
        self._picking = False
        self.table = RegionTable()
        self.confirm = button("Confirm", partial(self._judge, "confirmed"), "It is damage.")
        self.reject = button("Reject", partial(self._judge, "rejected"), "It is no damage.")
        self.reopen = button("Undecide", partial(self._judge, "proposed"), "Propose it again.")
        self.kind = ComboBox(choices=lambda _: self._kinds, tooltip="Choose a kind, or type one.")
        self.kind.native.setEditable(True)
        self.kind.native.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.reclassify = button("Reclassify", self._reclassify, "Give the regions this kind.")
        rows = [row(self.confirm, self.reject, self.reopen), row(self.kind, self.reclassify)]
        super().__init__(widgets=rows, labels=False)
        self.margins = (0, 0, 0, 0)
        self.native.layout().insertWidget(0, self.table)
        self.native.hide()
        self.table.chosen.connect(self._chosen)

    def take(self, mask: Any, survey: Survey | None) -> None:
        if self._outlines:
            self._outlines.clear()
        callbacks = self._panel.viewer.mouse_drag_callbacks
        if self._pick in callbacks:
            callbacks.remove(self._pick)
        self.mask, self.survey, self.version = mask, survey, self.version + 1
        self._outlines = Outlines(self._panel.viewer, mask, survey) if survey else None
        if survey:
            callbacks.append(self._pick)
        self.table.show_survey(survey)
        self.native.setHidden(survey is None)
        self._list_kinds()

    def poll(self) -> None:
        if self._outlines:
            self._outlines.draw(self._selected, self.version)

    def _chosen(self) -> None:
        self._selected = self.table.selected_ids()
        if self._outlines and len(self._selected) == 1 and not self._picking:
            self._outlines.jump_to(self._selected[0])

    def _pick(self, viewer: Any, event: Any) -> Iterator[None]:
        start, active = event.pos, viewer.layers.selection.active
        yield
        while event.type == "mouse_move":
            yield
        if abs(event.pos - start).max() < _CLICK and (active is None or active.mode == "pan_zoom"):
            self.pick_at(event.position)

    def pick_at(self, position: Any) -> None:
        """Select the region at a place in the world, and leave the view where it is."""
        if self._outlines and (id := self._outlines.id_at(position)):
            self._picking = True
            try:
                self.table.select_id(id)
            except RuntimeError:
                # Qt has deleted the closed widget.
                self._outlines = None
            self._picking = False

    def _reclassify(self) -> None:
        self._judge(None, self.kind.native.currentText())
        self._list_kinds()

    def _judge(self, status: Status | None, kind: str | None = None) -> None:
        with self._panel.faults_shown():
            if not (self.survey and self._selected):
                raise MuralError("No region is selected: click one, in the table or on the wall.")
            decide(self._panel.viewer, self.mask, self.survey, self._selected, status, kind)
            self.version += 1
            self.table.update_cells()
            if status in ("confirmed", "rejected") and len(self._selected) == 1:
                self.table.selectRow(self.table.currentIndex().row() + 1)

    def _list_kinds(self) -> None:
        text, self._kinds = self.kind.native.currentText(), self.survey.kinds if self.survey else []
        self.kind.reset_choices()
        if text in self._kinds:
            self.kind.value = text
