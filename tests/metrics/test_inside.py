import numpy as np
import pytest

from napari_mural import MuralError, metrics

INSIDE = np.tri(90, 120, dtype=bool)


@pytest.fixture
def lines():
    lines = np.full(INSIDE.shape, 255, np.uint8)
    lines[5::10] = 0
    return lines


def test_a_drawing_is_scored_only_inside_the_region(lines):
    spoilt = lines.copy()
    spoilt[:40, 60:] = 255
    found = metrics.score_drawing(spoilt, lines, inside=INSIDE)
    assert (found.f_score, found.ssim) == (1, pytest.approx(1))
    assert metrics.score_drawing(spoilt, lines).f_score < 0.9
    # The paper outside the region does not make it look cleaner.
    assert found.tc == pytest.approx(metrics.score_drawing(lines).tc, abs=0.003)
    assert found.stroke_length == pytest.approx(0.948 * sum(range(5, 90, 10)), rel=0.02)


def test_damage_is_scored_only_inside_the_region(lines):
    damage = lines == 0
    found = metrics.score_damage(damage | ~INSIDE, damage, inside=INSIDE)
    assert (found.dice, found.mae, found.regions) == (1, 0, 9)
    assert found.share == found.reference_share == pytest.approx(damage[INSIDE].mean())


def test_enhancement_is_scored_only_inside_the_region(lines):
    lines[:40, 80:] = 255
    flat = np.zeros_like(INSIDE)
    flat[:20, 100:] = True
    assert metrics.score_enhancement(lines, lines, inside=flat).contrast_after == 0
    assert metrics.score_enhancement(lines, lines, inside=INSIDE).contrast_after > 30


@pytest.mark.parametrize(
    ("inside", "cause"), [(INSIDE[1:], "same size"), (INSIDE & False, "no pixel")]
)
def test_a_region_that_does_not_fit_is_refused(lines, inside, cause):
    with pytest.raises(MuralError, match=cause):
        metrics.score_drawing(lines, inside=inside)
