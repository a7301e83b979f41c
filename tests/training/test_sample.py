import cv2
import numpy as np
import pytest
from skimage.morphology import skeletonize

from napari_mural.training.sample import sample_mural
from napari_mural.training.sample.brush import Brush
from napari_mural.training.sample.shapes import CIRCLE


@pytest.fixture
def brush():
    return Brush(np.random.default_rng(0), 100, 100)


def test_photo_and_binary_truths_share_one_grid(sample):
    assert sample.photo.shape == (1000, 1600, 3)
    assert sample.photo.dtype == np.uint8
    for truth in (sample.lines, sample.damage):
        assert (truth.shape, truth.dtype) == ((1000, 1600), np.uint8)
        assert set(np.unique(truth)) == {0, 255}


def test_mural_is_the_same_every_time(sample):
    for name, array in vars(sample_mural()).items():
        assert np.array_equal(array, getattr(sample, name))


def test_damage_is_a_few_large_losses_and_many_flakes(sample):
    areas = cv2.connectedComponentsWithStats(sample.damage)[2][1:, cv2.CC_STAT_AREA]
    assert 0.06 < areas.sum() / sample.damage.size < 0.1
    assert (areas > 5000).sum() >= 3
    assert (areas < 100).sum() > 100


def test_no_line_survives_in_damage(sample):
    assert sample.lines[sample.damage > 0].min() == 255


def test_lines_are_two_pixels_wide(sample):
    drawn = sample.lines == 0
    assert drawn.sum() / skeletonize(drawn).sum() == pytest.approx(2, abs=0.3)


def test_lines_lie_on_the_photos_strokes(sample):
    grey = cv2.cvtColor(sample.photo, cv2.COLOR_RGB2GRAY)
    shifts = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)]
    shade = {shift: np.roll(grey, shift, (0, 1))[sample.lines == 0].mean() for shift in shifts}
    assert min(shade, key=shade.get) == (0, 0)


def test_a_shape_hides_the_strokes_beneath_it(brush):
    brush.stroke(np.linspace(50j, 100 + 50j))
    brush.fill(50 + 50j + 30 * CIRCLE, (200, 0, 0))
    for layer in brush.finish()[1:]:
        assert layer[50, 5:15].all()
        assert not layer[45:55, 25:75].any()


def test_a_tonal_step_is_a_line_without_ink(brush):
    brush.fill(50 + 50j + 40 * CIRCLE, (200, 0, 0), (0, 200, 0), step=10)
    colour, ink, lines = (layer[50] for layer in brush.finish())
    assert (colour[15].argmax(), colour[25].argmax()) == (0, 1)
    assert lines[18:23].max() == 255
    assert not ink[15:25].any()
