import cv2
import numpy as np
import pytest

import napari_mural as nm


def test_a_faint_gap_is_closed_and_haze_is_removed():
    rough = np.full((96, 160), 235, np.uint8)
    rough[47:49, 10:150] = 20
    rough[47:49, 78:82] = 150
    rough[20:22, 40:42] = 110
    clean = nm.refine_lines(rough)
    assert clean[46:50, 14:146].min(axis=0).max() < 128
    assert clean[:40].min() > 200


def test_a_short_mark_is_kept_only_if_it_is_dark():
    rough = np.full((96, 160), 255, np.uint8)
    rough[20:22, 40:58], rough[50:52, 40:58], rough[80:82, 20:140] = 0, 100, 100
    clean = nm.refine_lines(rough, scale=1)
    assert max(clean[18:24, 49].min(), clean[78:84, 49].min()) < 128
    assert clean[40:60].min() > 200


@pytest.mark.parametrize("refiner", ["cyclegan", "nl-means", "wiener"])
def test_refiners_keep_a_clean_drawing_and_invent_nothing(refiner, sample):
    truth = sample.lines[330:620, 600:970]
    assert nm.metrics.score_drawing(nm.refine_lines(truth, refiner=refiner), truth).f_score > 0.93
    assert nm.refine_lines(np.full((64, 64), 255, np.uint8), refiner=refiner).min() >= 250


def test_the_scale_of_a_strangers_drawing_comes_from_its_strokes(sample):
    large = cv2.resize(sample.lines[330:620, 600:970], None, fx=4, fy=4)
    assert nm.record_of(nm.refine_lines(large)).scale in (3, 4)


def test_a_photograph_or_a_negative_is_refused(photo, sample):
    with pytest.raises(nm.MuralError, match="draw its lines first"):
        nm.refine_lines(photo)
    with pytest.raises(nm.MuralError, match="invert it"):
        nm.refine_lines(255 - sample.lines)
