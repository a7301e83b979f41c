import numpy as np

import napari_mural as nm


def test_the_sample_murals_damage_is_found(sample):
    chance = nm.detect_damage(sample.photo)
    assert chance.dtype == np.float32
    assert 0 <= chance.min() < chance.max() <= 1
    assert nm.metrics.score_damage(chance, sample.damage).dice > 0.55


def test_an_ink_drawing_is_not_cracked(sample):
    ink = sample.lines[300:700, 500:1100, None] / 255
    wall = (ink * (205, 185, 150) + (1 - ink) * (40, 30, 25)).astype(np.uint8)
    assert (nm.detect_damage(wall) >= 0.5).mean() < 0.005


def test_coarser_maps_are_smoother(photo):
    fine, coarse = (nm.detect_damage(photo, coarseness=level) for level in (0, 5))
    assert np.abs(np.diff(coarse)).max() < np.abs(np.diff(fine)).max() / 2


def test_moving_the_tile_grid_leaves_no_seam(sample):
    here, shifted = (nm.detect_damage(sample.photo[:, left:], scale=1) for left in (0, 320))
    by_column = np.abs(here[:, 900:1450] - shifted[:, 580:1130]).mean(axis=0)
    assert by_column.max() < 0.005


def test_the_intact_rosette_in_the_middle_of_a_large_wall_is_not_flagged(sample):
    heart = np.s_[250:600, 600:1100]
    flagged = nm.detect_damage(sample.photo)[heart] >= 0.5
    assert (flagged & (sample.damage[heart] == 0)).mean() < 0.005
