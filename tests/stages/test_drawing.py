import cv2
import numpy as np
import pytest

import napari_mural as nm


def enlarged(image, factor):
    return cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)


def test_the_sample_mural_is_drawn_better_than_by_edge_detectors(sample):
    photo, truth = sample.photo[200:800, 400:1000], sample.lines[200:800, 400:1000]
    scores = {
        method: nm.metrics.score_drawing(nm.draw_lines(photo, method=method), truth).f_score
        for method in ("mlinenet", "sobel", "canny")
    }
    assert scores["mlinenet"] > 0.8
    assert scores["mlinenet"] > max(scores["sobel"], scores["canny"]) + 0.05
    assert min(scores.values()) > 0.4


BLACK, RED, WHITE = (30, 25, 20), (160, 50, 40), (245, 240, 230)
missed = pytest.mark.xfail(strict=True, reason="a white hairline is taken for a scratch")


@pytest.mark.parametrize(
    ("ink", "width"),
    [
        (BLACK, 2),
        (BLACK, 4),
        (RED, 2),
        (WHITE, 2),
        (WHITE, 4),
        pytest.param(WHITE, 1, marks=missed),
    ],
)
def test_a_stroke_gives_one_line_along_its_middle(ink, width):
    wall = np.full((128, 128, 3), (170, 150, 115), np.uint8)
    cv2.circle(wall, (64, 64), 40, ink, width, cv2.LINE_AA)
    rows, columns = np.nonzero(nm.draw_lines(wall, scale=1) < 128)
    assert np.abs(np.hypot(rows - 64, columns - 64) - 40).max() < 2
    assert len(np.unique(np.degrees(np.arctan2(rows - 64, columns - 64)) // 5)) >= 72


@pytest.mark.parametrize("grey", [0, 40, 128, 255])
@pytest.mark.parametrize("grain", [0, 8])
def test_a_blank_wall_stays_white(grey, grain):
    wall = np.random.default_rng(0).normal(grey, grain, (200, 200)).clip(0, 255).astype(np.uint8)
    assert nm.draw_lines(wall).min() > 200


@pytest.mark.parametrize("factor", [1, 3])
def test_the_three_steps_give_the_fused_drawing(photo, factor):
    scan = enlarged(photo, factor)
    stepwise = nm.refine_lines(nm.extract_lines(nm.enhance(scan)))
    np.testing.assert_array_equal(stepwise, nm.draw_lines(scan))


@pytest.mark.parametrize("factor", [2, 4, 8])
def test_a_fine_scan_gives_the_same_drawing(photo, factor):
    fine = nm.draw_lines(enlarged(photo, factor))
    assert 0.7 * factor <= nm.record_of(fine).scale <= 1.5 * factor
    reduced = cv2.resize(fine, photo.shape[1::-1], interpolation=cv2.INTER_AREA)
    assert nm.metrics.score_drawing(reduced, nm.draw_lines(photo)).f_score > 0.85


def test_moving_the_tile_grid_leaves_no_seam(sample):
    strip = sample.photo[384:576]
    # The shift is a whole number of CLAHE cells, so that only the tiles' border moves.
    here, shifted = nm.draw_lines(strip, scale=1), nm.draw_lines(strip[:, 480:], scale=1)
    by_column = cv2.absdiff(here[:, 900:1150], shifted[:, 420:670]).mean(axis=0)
    assert by_column.max() < 1


def test_line_weight_sets_the_width(photo):
    thin, bold = (255 - nm.draw_lines(photo, weight=weight) for weight in (1.5, 3))
    assert 1.6 < bold.mean() / thin.mean() < 2.1


@pytest.mark.parametrize("of", ["original", "clahe", "bilateral", "h1", "h2", "h3"])
def test_heat_maps_are_hot_on_strokes(of, sample):
    heat = nm.heat_map(sample.photo[330:620, 600:970], of=of)
    stroke = cv2.erode(sample.lines[330:620, 600:970], np.ones((2, 2), np.uint8)) < 128
    assert 0 <= heat.min() < heat.max() <= 1
    assert heat[stroke].mean() > 1.3 * heat[~stroke].mean()
