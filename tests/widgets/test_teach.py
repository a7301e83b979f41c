import dask.array as da
import numpy as np
import pytest

import napari_mural as nm
from napari_mural.viewer.brush import corrections_of
from napari_mural.viewer.layers import show_as_ink
from napari_mural.viewer.live import live_of
from napari_mural.viewer.project import open_project, save_project

pytestmark = pytest.mark.window


@pytest.fixture
def dab(viewer, until):
    def dab(widget, *places):
        for place in places:
            viewer.layers.selection.active.paint(place, viewer.layers[-1].selected_label)
        until(lambda: not widget.teaching.busy and not any(r.planning for r in live.runs))

    live = live_of(viewer)
    return dab


def test_the_map_follows_the_strokes_as_in_a_script(viewer, mural, dock, click, dab, tmp_path):
    widget = dock("Teach")
    click(widget.brushes[2])
    dab(widget, (50, 60))
    click(widget.brushes[1])
    dab(widget, (150, 200), (20, 250))
    strokes, chance = (
        viewer.layers.selection.active,
        viewer.layers["sample mural taught probability"],
    )
    model = nm.teach_damage(mural.data, strokes)
    expected = nm.detect_damage(mural.data, model=model)
    assert np.array_equal(chance.data, expected)
    assert expected[50, 60] > 0.5 > expected[150, 200]
    widget.save(tmp_path / "wall.safetensors")
    assert (tmp_path / "wall.safetensors").read_bytes() == model.to_bytes()
    strokes.undo()
    dab(widget)
    assert not np.array_equal(chance.data, expected)
    strokes.undo()
    strokes.undo()
    dab(widget)
    assert chance not in viewer.layers


def test_classes_and_model_come_back_with_a_project(viewer, mural, dock, click, dab, tmp_path):
    widget = dock("Teach")
    click(widget.brushes[2])
    dab(widget, (50, 60))
    for _ in range(2):
        widget.new_name.value = "salt"
        widget.add_class()
    assert "already a class" in widget.fault.value
    dab(widget, (50, 60), (150, 200))
    salt, model = viewer.layers["salt"], widget.teaching.model
    assert corrections_of(salt) is not corrections_of(viewer.layers["sample mural taught mask"])
    mask, colours = np.asarray(salt.data), salt.colormap.colors
    save_project(viewer, tmp_path / "work")
    assert len(list(tmp_path.glob("work/parts/*.safetensors"))) == 1
    project = open_project(viewer, tmp_path / "work", replace=True)
    widget.layer.value = viewer.layers["sample mural"]
    widget.poll()
    assert widget.kind.choices == ("damage", "salt")
    assert widget.teaching.model.sha256 == model.sha256
    assert np.array_equal(viewer.layers["salt"].data, mask)
    assert np.allclose(viewer.layers["salt"].colormap.colors, colours)
    widget.fields.controls["device"].value = "cpu"
    assert widget.teaching.stage.taught.sha256 == model.sha256
    widget.kind.value = "salt"
    click(widget.brushes[1])
    dab(widget, (100, 100))
    assert widget.teaching.model.sha256 != model.sha256
    project.save()
    project.close()
    (part,) = tmp_path.glob("work/parts/*.safetensors")
    assert part.read_bytes() == widget.teaching.model.to_bytes()


def test_a_vast_wall_is_read_only_near_its_strokes(viewer, dock, click, dab):
    read = set()

    def block(block_id=None):
        read.add(block_id[:2])
        return np.random.default_rng(block_id).integers(0, 255, (1024, 1024, 3), np.uint8)

    wall = da.map_blocks(
        block, chunks=((1024,) * 100, (1024,) * 100, 3), meta=np.empty((0,) * 3, "u1")
    )
    levels = [wall, *(np.broadcast_to(np.uint8(99), (n, n, 3)) for n in (12_800, 1600))]
    viewer.add_image(levels, contrast_limits=(0, 255))
    widget = dock("Teach")
    widget.fields.controls["scale"].value = 1
    click(widget.brushes[2])
    viewer.scene.camera.update({"center": (70_000, 90_500), "zoom": 4})
    dab(widget, (70_000, 90_500))
    assert widget.teaching.runs["damage"].result[70_000:70_001, 90_500:90_501] > 0.5
    assert len(read) < 30


def test_the_brush_is_put_down_when_another_widget_comes_in_front(
    viewer, mural, dock, click, until
):
    widget = dock("Teach")
    until(lambda: widget._was_shown)
    click(widget.brushes[2])
    strokes = viewer.layers.selection.active
    assert strokes.mode == "paint"
    dock("Survey")
    until(lambda: strokes.mode == "pan_zoom")


@pytest.mark.parametrize(("name", "ink"), [("Teach", False), ("Teach", True), ("Survey", False)])
def test_paper_does_not_hide_the_wall_that_is_judged(viewer, mural, dock, click, until, name, ink):
    _, drawing, _, mask = nm.add_results(viewer, mural)
    show_as_ink(drawing, ink)
    widget = dock(name)
    click(widget.brushes[2] if name == "Teach" else widget.button)
    assert drawing.visible == ink
    assert mural.visible
    assert mask.visible
    until(lambda: name == "Teach" or widget.review.survey)
