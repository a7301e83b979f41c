import csv
from threading import Event

import numpy as np
import pytest
from qtpy.QtCore import Qt

from napari_mural.widgets import survey as module

pytestmark = pytest.mark.window


@pytest.fixture
def widget(viewer, dock):
    mask = np.zeros((400, 600), np.uint8)
    mask[20:60, 20:60] = mask[300:350, 500:550] = mask[200:203, 100:400] = 255
    viewer.add_image(mask, name="mask")
    return dock("Survey")


@pytest.fixture
def finish(widget, until):
    return lambda: until(lambda: not widget.task.busy and (widget.poll() or True))


def column(table, number):
    model = table.model()
    return [model.index(row, number).data() for row in range(model.rowCount())]


def test_from_a_mask_to_a_report(viewer, widget, click, finish, tmp_path):
    widget.scale.size.value = "0,5 mm"
    click(widget.button)
    finish()
    review, table = widget.review, widget.review.table
    assert column(table, 3) == ["625", "400", "225"]
    table.selectRow(0)
    assert viewer.scene.camera.center[-2:] == pytest.approx((324.5, 524.5))
    click(review.confirm)
    click(review.reject)
    review.kind.native.setCurrentText("=salt")
    click(review.reclassify)
    table.sortByColumn(3, Qt.SortOrder.AscendingOrder)
    assert column(table, 2) == ["proposed", "rejected", "confirmed"]
    review.pick_at((30, 30))
    assert table.selected_ids() == [1]
    widget.poll()
    assert len(viewer.layers["survey outlines"].data)

    click(widget.brush.tools["Add"])
    brush = viewer.layers.selection.active
    brush.paint((100, 500), brush.selected_label)
    widget.poll()
    assert "out of date" in widget.stale.value
    widget.write(tmp_path)
    finish()
    with (tmp_path / "regions.csv").open() as file:
        rows = [(row["kind"], row["status"]) for row in csv.DictReader(file)]
    assert rows == [
        ("loss", "rejected"),
        ("loss", "confirmed"),
        ("loss", "confirmed"),
        ("'=salt", "proposed"),
    ]
    assert "corrected by hand" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not widget.stale.value
    click(widget.brush.undo)
    assert not brush.canvas.painted()


def test_scale_from_a_line_along_a_bar(viewer, widget, click):
    viewer.layers["mask"].scale = (3, 3)
    click(widget.scale.measure)
    viewer.layers["scale bar"].add_lines([[(10, 100), (130, 260)]])
    widget.scale.length.value = "10 cm"
    assert widget.scale.read() == pytest.approx(0.5)
    assert "scale bar" not in viewer.layers


def test_a_size_that_is_no_length_stops_the_survey(widget, click):
    widget.scale.size.value = "300 dpi"
    click(widget.button)
    assert "print resolution" in widget.fault.value
    assert not widget.task.busy


def test_a_survey_can_be_cancelled(widget, click, finish, monkeypatch):
    def endless(progress):
        while not Event().wait(0.01):
            progress(1, 2)

    monkeypatch.setattr(module, "plan_survey", lambda *_: endless)
    click(widget.button)
    click(widget.task.cancel)
    finish()
    assert (widget.fault.value, widget.review.survey) == ("Cancelled.", None)


def test_strokes_are_dashed_over_damage(viewer, widget, dock, until, tmp_path):
    page = np.full((400, 600), 255, np.uint8)
    page[320:323, 400:590] = 0
    viewer.add_image(page)
    strokes = dock("Trace strokes")
    strokes.damage.value = viewer.layers["mask"]
    strokes.write(tmp_path / "a.svg")
    until(lambda: strokes.written.value)
    assert "3 paths, in pixels" in strokes.written.value
    assert (tmp_path / "a.svg").read_text().count("stroke-dasharray") == 1


def test_the_table_keeps_the_rules_of_a_qt_model(widget, click, finish, qtmodeltester):
    click(widget.button)
    finish()
    model = widget.review.table.model()
    qtmodeltester.check(model)
    # Screen readers ask for the heading of every row.
    assert model.headerData(2, Qt.Orientation.Vertical) is None
