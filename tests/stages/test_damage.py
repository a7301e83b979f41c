import numpy as np

import napari_mural as nm


def test_the_sample_murals_damage_is_found(sample):
    chance = nm.detect_damage(sample.photo)
    assert chance.dtype == np.float32
    assert 0 <= chance.min() < chance.max() <= 1
    assert nm.metrics.score_damage(chance, sample.damage).dice > 0.7


def test_an_ink_drawing_is_not_cracked(sample):
    ink = sample.lines[300:700, 500:1100, None] / 255
    wall = (ink * (205, 185, 150) + (1 - ink) * (40, 30, 25)).astype(np.uint8)
    assert (nm.detect_damage(wall) >= 0.5).mean() < 0.005


def test_coarser_maps_are_smoother(photo):
    fine, coarse = (nm.detect_damage(photo, coarseness=level) for level in (0, 5))
    assert np.abs(np.diff(coarse)).max() < np.abs(np.diff(fine)).max() / 2
