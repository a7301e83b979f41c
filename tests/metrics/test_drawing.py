import cv2
import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from skimage.feature import graycomatrix, graycoprops
from skimage.measure import label
from skimage.metrics import structural_similarity
from skimage.morphology import skeletonize

from napari_mural import MuralError
from napari_mural.metrics import difference, readout, score_drawing, sweep

seeded = settings(derandomize=True, max_examples=15, deadline=None)


def scribble(shape, seed, shift=0, strokes=8):
    rng = np.random.default_rng(seed)
    page = np.full(shape, 255, np.uint8)
    for ends in rng.integers(0, shape[::-1], (strokes, 2, 2)):
        cv2.line(page, ends[0] + shift, ends[1], 0, int(rng.integers(1, 3)), cv2.LINE_AA)
    return page


@seeded
@given(st.integers(60, 130), st.integers(60, 130), st.integers(0, 999))
def test_scores_follow_their_definitions(height, width, seed):
    drawing, reference = (scribble((height, width), seed, shift, 5) for shift in (0, 6))
    score, ink = score_drawing(drawing, reference), drawing < 128
    matrix = graycomatrix(ink.astype(np.uint8), [1], [0, np.pi / 2], levels=2, normed=True)
    assert score.tc == pytest.approx(1 / (1 + np.log1p(graycoprops(matrix, "contrast").mean())))
    cells = [
        ink[i * height // 9 : (i + 1) * height // 9, j * width // 9 : (j + 1) * width // 9]
        for i, j in np.ndindex(9, 9)
    ]
    shares = [np.bincount(label(c)[c]).max() / c.sum() for c in cells if c.any()]
    assert score.lci == pytest.approx(np.mean(shares))
    assert score.ssim == pytest.approx(structural_similarity(drawing, reference), abs=1e-6)
    assert score.q == pytest.approx((score.ssim + score.tc + score.lci) / 3)
    near = cdist(*(np.argwhere(skeletonize(page < 128)) for page in (drawing, reference))) <= 3
    matched = near[linear_sum_assignment(near, maximize=True)].sum()
    assert (score.precision, score.recall) == pytest.approx(matched / np.array(near.shape))
    assert score.f_score == pytest.approx(2 * matched / sum(near.shape))


@seeded
@given(st.integers(200, 700), st.integers(200, 700), st.integers(0, 999), st.integers(128, 300))
def test_tiles_merge_to_the_whole_image_scores(height, width, seed, side):
    drawing, reference = (scribble((height, width), seed, shift, 20) for shift in (0, 5))
    whole = score_drawing(drawing, reference)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sweep, "SIDE", side)
        tiled = score_drawing(da.from_array(drawing, 190), reference)
    for name in ("tc", "lci", "ssim", "stroke_length"):
        assert getattr(tiled, name) == pytest.approx(getattr(whole, name))
    assert tiled.f_score == pytest.approx(whole.f_score, abs=0.005)


def test_a_doubled_line_is_matched_only_once():
    single = np.full((40, 120), 255, np.uint8)
    double = single.copy()
    single[20, 10:110] = double[18, 10:110] = double[22, 10:110] = 0
    score = score_drawing(double, single)
    assert (score.precision, score.recall) == (0.5, 1)


def test_without_a_reference_there_is_no_ssim_q_or_f():
    score = score_drawing(scribble((90, 90), 1))
    assert score.ssim is score.q is score.f_score is None
    assert [reading.name for reading in readout(score)] == ["TC", "LCI", "Stroke length"]


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (3, 8), (50, 50)])
def test_blank_pages_of_any_size_agree(shape):
    blank = np.full(shape, 255, np.uint8)
    score = score_drawing(blank, blank)
    assert (score.tc, score.lci, score.f_score, score.stroke_length) == (1, 0, 1, 0)


def on_transparent(page, colour):
    return np.dstack([np.full((*page.shape, 3), colour, np.uint8), 255 - page])


FORMS = {
    "rgb": lambda page: np.dstack([page] * 3),
    "black on transparent": lambda page: on_transparent(page, 0),
    "0/1": lambda page: page // 255,
    "0/1 with alpha": lambda page: np.dstack([page // 255] * 3 + [page | 255]),
    "bool": lambda page: page > 0,
    "16-bit": lambda page: page.astype(np.uint16) * 257,
    "16-bit to 255": lambda page: page.astype(np.uint16),
    "int64": lambda page: page.astype(np.int64),
    "float": lambda page: page / 255,
    "float to 255": lambda page: page.astype(np.float32),
    "jpeg": lambda page: cv2.imdecode(cv2.imencode(".jpg", page)[1], cv2.IMREAD_COLOR),
    "white on black": lambda page: 255 - page,
    "true is ink": lambda page: page == 0,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_drawing_scores_alike(form):
    drawing, reference = ((scribble((90, 140), 2, n) > 127) * np.uint8(255) for n in (0, 9))
    clean, other = (score_drawing(f(drawing), f(reference)) for f in (np.asarray, FORMS[form]))
    assert (other.f_score, other.tc, other.lci) == (clean.f_score, clean.tc, clean.lci)
    assert other.ssim == pytest.approx(clean.ssim, abs=0.01)
    assert bool(other.notes) == (form in ("white on black", "true is ink"))


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        (np.full((90, 80), 255, np.uint8), "80 × 90 pixels but the image is 90 × 90"),
        (np.full((90, 90, 3), 140, np.uint8), "like a photograph"),
        (np.arange(8100).reshape(90, 90) % 5 > 2, "60% dark"),
        (np.zeros((5, 90, 90), np.uint8), "shape"),
    ],
)
def test_an_unsuitable_reference_is_refused(reference, cause):
    with pytest.raises(MuralError, match=cause):
        score_drawing(scribble((90, 90), 1), reference)


def test_difference_marks_matched_missed_and_extra_strokes():
    drawing = np.full((60, 1200), 255, np.uint8)
    reference = drawing.copy()
    drawing[[10, 50], 20:1100] = reference[[12, 30], 20:1100] = 0
    labels = difference(drawing, reference, "drawing")
    assert labels[[10, 30, 50, 40], 600].tolist() == [1, 2, 3, 0]
    lazy = difference(da.from_array(drawing, 500), reference, "drawing")
    np.testing.assert_array_equal(lazy.compute(), labels)


def test_a_reference_with_white_lines_on_transparent_is_not_silently_blank():
    drawing = scribble((90, 90), 1)
    assert "no lines" in score_drawing(drawing, on_transparent(drawing, 255)).notes[0]
