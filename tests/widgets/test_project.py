import numpy as np
import pytest
from qtpy.QtWidgets import QFileDialog

from napari_mural.viewer.project import save_project
from napari_mural.widgets import project

pytestmark = pytest.mark.window


def test_opening_asks_before_it_closes_what_no_project_holds(viewer, click, tmp_path, monkeypatch):
    questions = []
    monkeypatch.setattr(project, "agreed", lambda _, question: questions.append(question))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (tmp_path / "project.json", ""))
    viewer.add_image(np.zeros((20, 30), np.uint8), name="wall")
    save_project(viewer, tmp_path)
    widget = project.ProjectWidget(viewer)
    click(widget.project.open)
    assert (questions, widget.fault.value) == ([], "")
    viewer.add_points([[5, 5]], name="samples")
    click(widget.project.open)
    assert "no project: samples." in questions[0]
    assert [layer.name for layer in viewer.layers] == ["wall", "samples"]
