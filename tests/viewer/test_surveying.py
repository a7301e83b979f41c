import ezdxf
import numpy as np
import pytest

from napari_mural.io.threads import silent
from napari_mural.viewer.brush import brush_for
from napari_mural.viewer.corrections import ADDED, REMOVED
from napari_mural.viewer.surveying import (
    change_work,
    decide,
    pixel_size_of,
    plan_strokes,
    plan_survey,
    work_on,
)


@pytest.fixture
def wall(viewer_model):
    pixels = np.zeros((200, 300), np.uint8)
    pixels[20:60, 20:60] = pixels[100:150, 100:150] = 230
    return viewer_model.add_image(pixels, scale=(0.2, 0.2), units="cm")


def states(viewer, mask):
    survey = plan_survey(viewer, mask)(silent)
    return [(region.area, region.status) for region in survey.regions]


def test_a_painted_region_is_confirmed_for_as_long_as_it_is_painted(viewer_model, wall, toy, start):
    mask = start(toy.Bright(), wall).layers[-1]
    canvas = brush_for(viewer_model, mask).canvas
    canvas[160:190, 240:280] = canvas[20:60, 60:62] = ADDED
    canvas[100:110, 100:150] = REMOVED
    assert states(viewer_model, mask) == [
        (1680, "proposed"),
        (2000, "proposed"),
        (1200, "confirmed"),
    ]
    canvas[:] = 0
    assert states(viewer_model, mask) == [(1600, "proposed"), (2500, "proposed")]


def test_decisions_and_scale_stay_with_the_wall(viewer_model, wall, toy, start):
    mask = start(toy.Bright(), wall).layers[-1]
    assert pixel_size_of(viewer_model, mask) == pytest.approx(2)
    change_work(viewer_model, mask, pixel_size_mm=0.5)
    decide(viewer_model, mask, plan_survey(viewer_model, mask)(silent), [2], "rejected")
    del viewer_model.layers[1:]
    mask = start(toy.Bright(scale=2), wall).layers[-1]
    assert states(viewer_model, mask) == [(1600, "proposed"), (2500, "rejected")]
    assert pixel_size_of(viewer_model, mask) == 0.5


def test_a_region_that_grew_and_is_judged_again_has_one_decision(viewer_model, wall, toy, start):
    mask = start(toy.Bright(), wall).layers[-1]
    decide(viewer_model, mask, plan_survey(viewer_model, mask)(silent), [1], "confirmed")
    brush_for(viewer_model, mask).canvas[20:60, 60:100] = ADDED
    survey = plan_survey(viewer_model, mask)(silent)
    assert (survey.region(1).status, len(survey.unmatched)) == ("proposed", 1)
    decide(viewer_model, mask, survey, [1], "confirmed")
    assert len(work_on(viewer_model, mask).decisions) == 1


def test_every_label_of_a_labels_layer_is_damage(viewer_model):
    labels = np.zeros((90, 90), np.int32)
    labels[:30, :30], labels[50:, 50:] = 2, 700
    found = states(viewer_model, viewer_model.add_labels(labels))
    assert found == [(900, "proposed"), (1600, "proposed")]


def test_strokes_drawn_by_hand_get_a_layer_of_their_own(viewer_model, toy, start, tmp_path):
    page = np.full((100, 300), 255, np.uint8)
    page[20:23, 50:250] = 0
    (drawing,) = start(toy.Blur(size=1), viewer_model.add_image(page)).layers
    brush_for(viewer_model, drawing).canvas[70:73, 50:250] = ADDED
    plan_strokes(viewer_model, drawing, None)(silent).write(tmp_path / "a.dxf")
    lines = ezdxf.readfile(tmp_path / "a.dxf").modelspace()
    heights = {line.dxf.layer: round(line[0][1]) for line in lines}
    assert heights == pytest.approx({"strokes": 78, "confirmed strokes": 28}, abs=2)


def test_a_kind_that_is_typed_in_another_way_is_the_same_kind(viewer_model, wall, toy, start):
    mask = start(toy.Bright(), wall).layers[-1]
    survey = plan_survey(viewer_model, mask)(silent)
    decide(viewer_model, mask, survey, [1], kind="écaillage")
    decide(viewer_model, mask, survey, [2], kind=" E\u0301caillage ")
    assert [(total["kind"], total["regions"]) for total in survey.totals()] == [("écaillage", 2)]
