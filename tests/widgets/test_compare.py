import pytest
from qtpy.QtWidgets import QFileDialog

import napari_mural as nm

pytestmark = pytest.mark.window


def test_one_click_sets_the_selection_side_by_side(viewer, mural, dock, click):
    widget = dock("Compare")
    click(widget.side_by_side)
    assert "two to four" in widget.fault.value
    viewer.layers.select_all()
    click(widget.side_by_side)
    assert viewer.canvas.grid.enabled
    click(widget.side_by_side)
    assert not viewer.canvas.grid.enabled


def test_panel_scores_every_drawing_and_saves_both(
    viewer, mural, dock, click, until, tmp_path, monkeypatch
):
    def choose(parent, title, name, formats):
        return str(tmp_path / name), formats

    monkeypatch.setattr(QFileDialog, "getSaveFileName", choose)
    drawing, truth = nm.add_results(viewer, mural)[1], viewer.layers["true lines"]
    viewer.add_image(truth.data, name="copy", metadata=truth.metadata)
    widget = dock("Compare")
    widget.result.value, widget.reference.value = drawing, truth
    click(widget.score)
    until(lambda: widget.scores.board)
    assert list(widget.scores.board.scores) == [drawing.name, "copy"]
    assert widget.scores.board.scores["copy"].f_score == 1
    click(widget.scores.save_table)
    click(widget.scores.save_chart)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["scores.csv", "scores.png"]

    click(widget.difference)
    until(lambda: viewer.layers[-1].name == f"{drawing.name} difference")
