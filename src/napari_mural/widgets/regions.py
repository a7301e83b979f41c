"""The table of a survey's regions. It makes only the cells that are on the screen."""

from html import escape
from typing import Any, cast

import numpy as np
from qtpy.QtCore import QAbstractTableModel, Qt, Signal
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from napari_mural.survey import Survey
from napari_mural.survey.report import figure
from napari_mural.viewer.outlines import COLOURS

_FIELDS = ("id", "kind", "status", "area", "length", "width")
_POWERS = {"area": 2, "length": 1, "width": 1}
_ROLE = Qt.ItemDataRole


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.survey: Survey | None = None
        self.ids = np.empty(0, int)

    def rowCount(self, parent: Any = None) -> int:
        return 0 if parent and parent.isValid() else len(self.ids)

    def columnCount(self, parent: Any = None) -> int:
        return 0 if parent and parent.isValid() else len(_FIELDS)

    def headerData(self, section: int, orientation: Any, role: Any = _ROLE.DisplayRole) -> Any:
        if role != _ROLE.DisplayRole or orientation != Qt.Orientation.Horizontal or not self.survey:
            return None
        field, unit = _FIELDS[section], self.survey.sheet.unit
        unit = "mm²" if (field, unit) == ("area", "mm") else unit
        return f"{field.title()}\n{unit}" if field in _POWERS else field.title().replace("Id", "ID")

    def data(self, index: Any, role: Any = _ROLE.DisplayRole) -> Any:
        assert self.survey
        field = _FIELDS[index.column()]
        value = getattr(self.survey.region(self.ids[index.row()]), field)
        if role == _ROLE.TextAlignmentRole and not isinstance(value, str):
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == _ROLE.ForegroundRole and field == "status" and value != "proposed":
            return QColor(COLOURS[value])
        if role not in (_ROLE.DisplayRole, _ROLE.ToolTipRole):
            return None
        if role == _ROLE.ToolTipRole and field == "kind":
            return f"<p>{escape(value)}</p>"
        size = self.survey.sheet.size
        return figure(value * size ** _POWERS[field]) if field in _POWERS else str(value)

    def sort(self, column: int, order: Any = Qt.SortOrder.AscendingOrder) -> None:
        """Rows that tie keep their order, so one sort can follow another."""
        regions, field = self.survey.regions if self.survey else [], _FIELDS[column]
        self.beginResetModel()
        self.ids = np.array(
            sorted(
                self.ids.tolist(),
                key=lambda id: getattr(regions[id - 1], field),
                reverse=order == Qt.SortOrder.DescendingOrder,
            ),
            int,
        )
        self.endResetModel()


class RegionTable(QTableView):
    chosen = Signal()
    """The selection has changed, or a row was clicked again."""

    def __init__(self) -> None:
        super().__init__()
        self._model = _Model()
        self.setModel(self._model)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        # Qt's stubs allow for views that have no headers.
        rows = cast(Any, self.verticalHeader())
        self._columns = cast(Any, self.horizontalHeader())
        self._selection = cast(Any, self.selectionModel())
        rows.hide()
        rows.setDefaultSectionSize(22)
        self._columns.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        status = _FIELDS.index("status")
        self._columns.setSectionResizeMode(status, QHeaderView.ResizeMode.Fixed)
        self.setColumnWidth(status, self.fontMetrics().horizontalAdvance("confirmed") + 14)
        self._columns.setHighlightSections(False)
        self.setWordWrap(False)
        for signal in (self._selection.selectionChanged, self._model.modelReset, self.clicked):
            signal.connect(self.chosen)
        self.setMinimumHeight(170)
        self.setSortingEnabled(True)
        self.sortByColumn(_FIELDS.index("area"), Qt.SortOrder.DescendingOrder)

    def show_survey(self, survey: Survey | None) -> None:
        model, header = self._model, self._columns
        model.beginResetModel()
        model.survey, model.ids = survey, np.arange(len(survey.regions) if survey else 0) + 1
        model.endResetModel()
        model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())

    def selected_ids(self) -> list[int]:
        # Qt's own list of selected rows asks for every cell.
        spans = ((span.top(), span.bottom() + 1) for span in self._selection.selection())
        return [id for start, stop in spans for id in self._model.ids[start:stop].tolist()]

    def select_id(self, id: int) -> None:
        self.selectRow(int(np.flatnonzero(self._model.ids == id)[0]))

    def update_cells(self) -> None:
        self._model.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(_FIELDS) - 1)
        self._model.dataChanged.emit(
            self._model.index(0, 0), self._model.index(len(self._model.ids) - 1, len(_FIELDS) - 1)
        )
