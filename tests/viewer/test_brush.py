import numpy as np
import pytest

import napari_mural as nm
from napari_mural.pixels import whole
from napari_mural.records import record_of
from napari_mural.viewer.area import Area
from napari_mural.viewer.brush import brush_for, correctable
from napari_mural.viewer.corrections import ADDED, REMOVED
from napari_mural.viewer.live import live_of
from napari_mural.viewer.scorable import Scorable, score


@pytest.fixture
def wall(viewer_model):
    """Its left half is bright, which the toy stage takes for damage."""
    pixels = np.zeros((200, 300), np.uint8)
    pixels[:, :150] = 230
    return viewer_model.add_image(pixels)


def dab(viewer, layer, label, rows, columns):
    brush = brush_for(viewer, layer)
    corners = [(rows[0], columns[0]), (rows[0], columns[1]), (rows[1], columns[1])]
    brush.paint_polygon([*corners, (rows[1], columns[0])], label)
    return brush


def test_corrections_reach_the_screen_scores_and_files(viewer_model, wall, toy, start, tmp_path):
    run = start(toy.Bright(), wall)
    mask = run.layers[-1]
    dab(viewer_model, mask, ADDED, (0, 9), (200, 229))
    brush = dab(viewer_model, mask, REMOVED, (0, 9), (0, 9))
    live_of(viewer_model).wait()
    expected = (wall.data > 0) * np.uint8(255)
    expected[:10, 200:230], expected[:10, :10] = 255, 0
    assert mask.get_value((5, 210)) == 255
    nm.imwrite(tmp_path / "mask.png", mask)
    saved = nm.imread(tmp_path / "mask.png")
    np.testing.assert_array_equal(saved[..., 0], expected)
    assert record_of(saved).steps[-1].parameters == {"added_pixels": 300, "removed_pixels": 100}
    share = score("damage", Scorable.of(mask), None, Area(whole(wall.data.shape))).share
    assert share == nm.metrics.score_damage(mask).share == pytest.approx(30_200 / 60_000)
    assert run.result[0:1, 0:1] > 0.5
    brush.undo()
    brush.undo()
    assert record_of(mask).steps[-1].stage == "threshold"
    np.testing.assert_array_equal(mask.data, (wall.data > 0) * 255)


def test_corrections_survive_new_parameters_and_a_new_run(viewer_model, wall, toy, start):
    run = start(toy.Blur(), wall)
    dab(viewer_model, run.layers[0], ADDED, (50, 59), (50, 59))
    run.update(toy.Blur(size=9))
    live_of(viewer_model).wait()
    assert run.layers[0].data[55, 55] == 0
    del viewer_model.layers[1:]
    (again,) = start(toy.Blur(size=3), wall).layers
    assert (again.data[55, 55], again.data[70, 70]) == (0, 230)


def test_a_stage_further_on_follows_a_corrected_drawing(viewer_model, wall, toy, start):
    (drawing,) = start(toy.Blur(), wall).layers
    (cut,) = start(toy.Cut(), drawing).layers
    dab(viewer_model, drawing, REMOVED, (50, 59), (250, 259))
    live_of(viewer_model).wait()
    assert (cut.data[55, 255], cut.data[70, 270]) == (255, 0)


def test_a_mask_from_elsewhere_is_corrected_in_a_copy(viewer_model, wall):
    before = wall.data.copy()
    copy = correctable(viewer_model, wall, "damage")
    dab(viewer_model, copy, REMOVED, (0, 9), (0, 9))
    assert np.count_nonzero(np.asarray(copy.data)) == 29_900
    np.testing.assert_array_equal(wall.data, before)
    assert correctable(viewer_model, wall, "damage") is copy
    assert not record_of(copy).generated


def test_a_large_wall_shows_its_corrections_at_every_level(
    viewer_model, photo, as_a_wall, toy, start
):
    mask = start(toy.Bright(), viewer_model.add_image(photo)).layers[-1]
    dab(viewer_model, mask, ADDED, (1000, 1099), (1000, 1099))
    for level, pixels in enumerate(mask.data):
        span = slice(1000 >> level, 1100 >> level)
        assert pixels[span, span].all()
