import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from napari_mural import MuralError
from napari_mural.io.threads import silent
from napari_mural.records import record_of
from napari_mural.viewer import capture, open_project, save_project
from napari_mural.viewer.brush import brush_for
from napari_mural.viewer.files import read_layers
from napari_mural.viewer.live import live_of
from napari_mural.viewer.project import project_of
from napari_mural.viewer.surveying import pixel_size_of, plan_survey, work_on


@pytest.fixture
def saved(tmp_path):
    """A project in the first format, made from a corner of the sample mural."""
    return shutil.copytree(Path(__file__).with_name("saved_project"), tmp_path / "壁画 project")


@pytest.fixture
def wall(viewer_model):
    return viewer_model.add_image(np.eye(60, 80, dtype=np.uint8) * 200, name="wall", rotate=30)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*")}


def test_a_project_in_the_first_format_opens_and_is_left_as_it_is(viewer_model, saved):
    before, layers = files_in(saved), viewer_model.layers
    open_project(viewer_model, saved).save()
    drawing, damage, _ = live_of(viewer_model).runs
    assert (drawing.stage.scale, drawing.ink, damage.threshold) == (1.5, True, 0.6)
    assert record_of(layers["wall drawing"]).steps[-1].parameters["added_pixels"] == 150
    assert record_of(layers["wall drawing"]).source == "wall.jpg"
    strokes = layers["wall salt strokes"]
    assert (strokes.over, strokes.canvas[41, 45]) == (layers["wall"], 2)
    assert "salt" in strokes.metadata.values()
    mask = layers["damage corrected mask"]
    assert pixel_size_of(viewer_model, mask) == 0.5
    assert work_on(viewer_model, mask).title == "North wall"
    regions = plan_survey(viewer_model, mask)(silent).regions
    assert [(r.area, r.kind, r.status) for r in regions if r.status != "proposed"] == [
        (1691, "盐霜", "confirmed"),
        (163, "loss", "confirmed"),
        (984, "crack", "rejected"),
    ]
    assert files_in(saved) == before


def test_edits_outlive_deleted_layers_and_a_moved_folder(viewer_model, wall, toy, start, tmp_path):
    run = start(toy.Blur(size=3), wall)
    labels = viewer_model.add_labels(np.zeros((60, 80), np.int32), name="salt")
    project = save_project(viewer_model, tmp_path / "a")
    brush_for(viewer_model, run.layers[0]).paint((10, 60), 2)
    labels.paint((30, 30), 700)
    expected, corner = np.asarray(run.layers[0].data), wall.data_to_world((60, 80))
    viewer_model.layers.remove(wall)
    project.save()
    viewer_model.layers.clear()
    assert project_of(viewer_model) is None
    open_project(viewer_model, (tmp_path / "a").rename(tmp_path / "b"))
    np.testing.assert_array_equal(viewer_model.layers["wall blur"].data, expected)
    assert expected[10, 60] == 255
    assert viewer_model.layers["salt"].data[30, 30] == 700
    assert viewer_model.layers["wall blur"].data_to_world((60, 80)) == pytest.approx(corner)


def test_a_result_that_a_new_model_would_change_is_named(
    viewer_model, wall, toy, start, tmp_path, monkeypatch, recwarn
):
    monkeypatch.setattr(toy.Blur, "model_sha256", lambda _: "old")
    start(toy.Blur(), wall)
    save_project(viewer_model, tmp_path / "a")
    open_project(viewer_model, tmp_path / "a", replace=True).close()
    assert not [each for each in recwarn if "has changed" in str(each.message)]
    monkeypatch.setattr(toy.Blur, "model_sha256", lambda _: "new")
    with pytest.warns(UserWarning, match="'wall blur' has changed"):
        open_project(viewer_model, tmp_path / "a", replace=True)


def test_the_open_picture_is_saved_though_its_file_was_replaced(viewer_model, tmp_path):
    cv2.imwrite(tmp_path / "scan.png", np.full((40, 50, 3), 99, np.uint8))
    ((data, options, _),) = read_layers(tmp_path / "scan.png")
    viewer_model.add_image(data, **options)
    cv2.imwrite(tmp_path / "scan.png", np.zeros((40, 50, 3), np.uint8))
    save_project(viewer_model, tmp_path / "a")
    open_project(viewer_model, tmp_path / "a", replace=True)
    assert np.asarray(viewer_model.layers["scan"].data).mean() == 99


def test_a_large_scan_is_linked_and_stays_so(viewer_model, tmp_path, monkeypatch):
    cv2.imwrite(tmp_path / "scan.png", np.full((40, 50, 3), 99, np.uint8))
    ((data, options, _),) = read_layers(tmp_path / "scan.png")
    viewer_model.add_image(data, **options)
    with monkeypatch.context() as patch:
        patch.setattr(capture, "LARGEST_COPY", 0)
        save_project(viewer_model, tmp_path / "a")
    moved = shutil.move(tmp_path / "a", tmp_path / "far" / "away")
    viewer_model.layers.clear()
    open_project(viewer_model, moved)
    assert np.asarray(viewer_model.layers["scan"].data).mean() == 99
    save_project(viewer_model, tmp_path / "b")
    assert [path.name for path in (tmp_path / "b").iterdir()] == ["project.json"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"stage": "Popen"}, "no stage 'Popen'"),
        ({"parameters": {"model": "elsewhere.safetensors"}}, "outside the project"),
        ({"parameters": {"scale": 1e9}}, "scale="),
    ],
)
def test_a_refused_project_leaves_the_viewer_as_it_was(viewer_model, wall, saved, change, cause):
    manifest = json.loads((saved / "project.json").read_bytes())
    next(each for each in manifest["layers"] if each["type"] == "run").update(change)
    (saved / "project.json").write_text(json.dumps(manifest))
    own = save_project(viewer_model, saved.parent / "own")
    with pytest.raises(MuralError, match=cause):
        open_project(viewer_model, saved, replace=True)
    assert (list(viewer_model.layers), project_of(viewer_model)) == ([wall], own)
    assert wall.name == "wall"


def test_open_layers_are_replaced_only_when_asked(viewer_model, wall, saved):
    with pytest.raises(MuralError, match="holds layers already"):
        open_project(viewer_model, saved)
    open_project(viewer_model, saved, replace=True)
    assert wall not in viewer_model.layers
    assert viewer_model.layers[0].name == "wall"


@pytest.mark.window
def test_a_stroke_is_saved_unasked_and_so_is_one_just_before_closing(viewer, saved, qtbot):
    project = open_project(viewer, saved)
    canvas = viewer.layers["wall salt strokes"].canvas

    def stored():
        layers = json.loads((saved / "project.json").read_bytes())["layers"]
        (tile,) = next(each for each in layers if each["type"] == "strokes")["paint"]["tiles"]
        return len(layers), cv2.imdecode(np.fromfile(saved / "parts" / tile[2], np.uint8), 0)[0, 0]

    canvas[0, 0] = 1
    qtbot.waitUntil(lambda: not project.saving and stored() == (6, 1), timeout=30_000)
    canvas[0, 0] = 2
    viewer.close()
    project._write.result()
    assert stored() == (6, 2)
