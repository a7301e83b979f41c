from pathlib import Path

import pytest
from qtpy.QtCore import QLocale
from qtpy.QtWidgets import QDoubleSpinBox

from napari_mural.stages.drawing import DrawLines
from napari_mural.widgets.controls import threshold_slider
from napari_mural.widgets.fields import Fields

pytestmark = pytest.mark.window


@pytest.mark.parametrize("locale", ["en_US", "de_DE"])
@pytest.mark.parametrize("mark", ".,")
def test_a_number_may_be_typed_with_point_or_comma(qtbot, locale, mark):
    fields, threshold = Fields(DrawLines), threshold_slider()
    boxes = fields.controls["scale"].native, threshold.native.findChild(QDoubleSpinBox)
    for box, text in zip(boxes, (f"1{mark}5\r", f"0{mark}3\r"), strict=True):
        box.setLocale(QLocale(locale))
        box.selectAll()
        qtbot.keyClicks(box, text)
    assert (fields.read().scale, threshold.value) == (1.5, pytest.approx(0.3))


@pytest.mark.parametrize(("text", "model"), [('"my lines.st" ', Path("my lines.st")), (" ", None)])
def test_a_pasted_path_loses_its_quotes_and_spaces(qapp, text, model):
    fields = Fields(DrawLines)
    fields.controls["model"].line_edit.value = text
    assert fields.read().model == model
