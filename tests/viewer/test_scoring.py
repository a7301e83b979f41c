import csv
import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from napari_mural import metrics
from napari_mural.errors import MuralError
from napari_mural.io.threads import silent
from napari_mural.viewer import scoring
from napari_mural.viewer.area import Area
from napari_mural.viewer.difference import add_difference, plan_difference
from napari_mural.viewer.scorable import Scorable, score
from napari_mural.viewer.scoreboard import score_all

PART = np.s_[900:1200, 950:1300]


@pytest.fixture
def tracing():
    tracing = np.full((200, 300), 255, np.uint8)
    tracing[20::40] = 0
    return tracing


def test_part_of_a_live_mask_scores_as_its_pixels_do(viewer_model, start, toy, photo):
    run = start(toy.Bright(), viewer_model.add_image(photo))
    truth = viewer_model.add_labels((photo > 150) * 7)
    for threshold in (0.5, 0.8):
        run.set_threshold(threshold)
        found = score("damage", Scorable.of(run.layers[1]), Scorable.of(truth), Area(PART))
        expected = metrics.score_damage(run.layers[1].data[PART], photo[PART] > 150)
        assert (found.dice, found.regions) == (expected.dice, expected.regions)


def test_white_lines_on_black_score_the_same_with_a_note(viewer_model, tracing):
    ours, negative = (Scorable.of(viewer_model.add_image(each)) for each in (tracing, ~tracing))
    found = score("drawing", ours, negative, Area(np.s_[0:100, 0:100]))
    assert found.f_score == 1
    assert "negative" in found.notes[0]


def test_reference_of_another_size_is_refused_for_a_part_too(viewer_model, tracing):
    ours, other = (Scorable.of(viewer_model.add_image(each)) for each in (tracing, tracing[:150]))
    with pytest.raises(MuralError, match="same size"):
        score("drawing", ours, other, Area(np.s_[0:100, 0:100]))


def test_drawn_region_is_found_in_the_pixels_of_the_layer(viewer_model, tracing):
    layer = viewer_model.add_image(tracing, scale=(2, 2))
    viewer_model.add_shapes([[0, 0], [50, 90]], shape_type="line")
    with pytest.raises(MuralError, match="Draw a rectangle"):
        scoring.area_for(viewer_model, layer, "drawn region")
    viewer_model.add_shapes([[19, 39], [99, 199]])
    area = scoring.area_for(viewer_model, layer, "drawn region")
    assert area.window == np.s_[10:50, 20:100]
    assert area[0:40, 0:80].all()


@pytest.mark.parametrize(
    ("shape", "points", "share"),
    [
        ("rectangle", [[0, 0], [200, 200]], 0.25),
        ("polygon", [[0, 0], [200, 0], [0, 200]], 0.5),
        ("polygon", [[200, 200], [200, 0], [0, 200]], 0),
        ("ellipse", [[0, 0], [0, 100], [200, 100], [200, 0]], 0.5),
        ("ellipse", [[0, 0], [0, 400], [200, 400], [200, 0]], 0.098),
    ],
)
def test_only_the_inside_of_a_drawn_shape_is_scored(viewer_model, shape, points, share):
    mask = np.zeros((200, 400), np.uint8)
    mask[:100, :100] = 255
    layer = viewer_model.add_image(mask)
    viewer_model.add_shapes([np.array(points) - 0.5], shape_type=shape)
    area = scoring.area_for(viewer_model, layer, "drawn region")
    assert score("damage", Scorable.of(layer), None, area).share == pytest.approx(share, abs=0.003)


def test_preview_is_not_scored(viewer_model, start, toy, photo, as_a_wall):
    (layer,) = start(toy.Blur(), viewer_model.add_image(photo)).layers
    with pytest.raises(MuralError, match="preview is not scored"):
        scoring.check_view(layer, np.s_[0:2101, 0:2250])


def test_difference_layer_marks_matched_missed_and_extra(viewer_model, tracing):
    drawing = tracing.copy()
    drawing[60], drawing[80] = 255, 0
    ours, truth = (viewer_model.add_image(each) for each in (drawing, tracing))
    difference = plan_difference("drawing", Scorable.of(ours), Scorable.of(truth))
    labels = np.asarray(add_difference(viewer_model, difference, ours).data)
    names = [metrics.DIFFERENCE_LABELS[label] for label in labels[[20, 60, 80], 150]]
    assert names == ["matched", "missed", "extra"]


def test_table_and_chart_keep_names_as_text(viewer_model, tracing, tmp_path):
    names = ["=SUM(A1)", "_$x^$ <b>", "壁画"]
    layers = [Scorable.of(viewer_model.add_image(tracing, name=name)) for name in names]
    results = [(layer, Area(np.s_[0:200, 0:300])) for layer in layers[:2]]
    board = score_all("drawing", results, layers[2], "whole image", silent)
    board.save_table(tmp_path / "scores.csv")
    with (tmp_path / "scores.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["layer"], row["reference"], row["f_score"]) for row in csv.DictReader(file)]
    assert rows == [("'=SUM(A1)", "壁画", "1.0"), (names[1], "壁画", "1.0")]

    board = score_all("drawing", results, layers[0], "whole image", silent)
    assert [text.get_text() for text in board.radar().legends[0].get_texts()] == names[:2]
    board.save_chart(tmp_path / "scores.svg")
    assert "<b>" not in (tmp_path / "scores.svg").read_text(encoding="utf-8")


def test_scoring_again_and_again_leaves_no_thread_pool_behind(viewer_model, tracing):
    def pools():
        gc.collect()
        return sum(issubclass(type(each), ThreadPoolExecutor) for each in gc.get_objects())

    layer, before = Scorable.of(viewer_model.add_image(tracing)), pools()
    for width in (100, 200, 300):
        score("drawing", layer, layer, Area(np.s_[0:100, 0:width]))
    assert pools() <= before
