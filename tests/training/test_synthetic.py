import cv2
import numpy as np

from napari_mural.stages.centrelines import Centrelines
from napari_mural.training.materials import Materials
from napari_mural.training.synthetic import synthetic_mural


def murals(seeds):
    return [synthetic_mural(np.random.default_rng(seed), Materials(), 96) for seed in seeds]


def test_a_seed_decides_the_mural():
    first, again, other = murals([1, 1, 2])
    np.testing.assert_array_equal(first.photo, again.photo)
    assert (first.photo != other.photo).mean() > 0.9


def test_murals_have_lines_and_damage_but_no_lines_inside_losses():
    made = murals(range(40))
    assert 0.03 < np.mean([mural.ink for mural in made]) < 0.3
    inside = np.array(
        [cv2.erode(mural.damage, np.ones((13, 13), np.uint8)) > 0.99 for mural in made]
    )
    assert inside.sum() > 500
    assert np.array([mural.ink for mural in made])[inside].max() == 0


def test_centrelines_are_finer_than_the_pixels_they_come_from():
    columns = np.arange(100)
    skeleton = np.zeros((60, 100), bool)
    skeleton[np.round(10 + 0.3 * columns).astype(int), columns] = True
    x, y = Centrelines.of(skeleton).points.T
    assert np.abs(y - 10 - 0.3 * x)[(x > 5) & (x < 95)].max() < 0.25
