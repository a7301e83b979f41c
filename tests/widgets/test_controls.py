from pathlib import Path
from types import SimpleNamespace

import pytest
from qtpy.QtWidgets import QFileDialog

from napari_mural.widgets.controls import file_to_save

pytestmark = pytest.mark.window


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("a.SVG", (Path("a.SVG"), True)), ("wall 1.2", (Path("wall 1.2.dxf"), False)), ("", None)],
)
def test_only_the_name_that_the_dialog_saw_may_be_replaced(monkeypatch, typed, expected):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (typed, "DXF (*.dxf)"))
    formats = {".svg": "SVG", ".dxf": "DXF"}
    assert file_to_save(SimpleNamespace(native=None), "Export", "a", formats) == expected
