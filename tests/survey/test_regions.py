import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.measure import label

from napari_mural import MuralError, survey_damage
from napari_mural.metrics import sweep
from napari_mural.records import Record, remember

seeded = settings(derandomize=True, max_examples=12, deadline=None)


def blank(height=400, width=400):
    return np.zeros((height, width), np.uint8)


def in_small_tiles(*masks, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sweep, "SIDE", 32)
        return survey_damage(*masks, **options)


@seeded
@given(st.integers(1, 260), st.integers(1, 260), st.floats(0.05, 0.7), st.integers(0, 999))
def test_regions_are_the_connected_patches_with_exact_areas(height, width, share, seed):
    mask = np.random.default_rng(seed).random((height, width)) < share
    regions = in_small_tiles(classes={"salt": mask}, crack_width=1).regions
    labels = label(mask)
    found = {labels[r.row, r.column]: r.area for r in regions}
    assert len(regions) == labels.max()
    assert found == dict(list(enumerate(np.bincount(labels.ravel())))[1:])
    assert all(region.outline.is_valid for region in regions)


@seeded
@given(st.integers(0, 999))
def test_the_survey_is_the_same_for_any_tiling(seed):
    rng, mask = np.random.default_rng(seed), blank(900, 900)
    for x, y, dx, dy, size in rng.integers(
        [0, 0, -300, -300, 1], [900, 900, 300, 300, 40], (12, 5)
    ):
        cv2.line(mask, (x, y), (x + dx, y + dy), 255, size % 5 + 1)
        cv2.circle(mask, (y, x), size, 255, -1)
    whole, tiled = survey_damage(mask).regions, in_small_tiles(mask).regions
    assert [(r.id, r.kind, r.area) for r in tiled] == [(r.id, r.kind, r.area) for r in whole]
    assert [r.length for r in tiled] == pytest.approx([r.length for r in whole], rel=0.003)
    assert sum(region.area for region in whole) == np.count_nonzero(mask)


@pytest.mark.parametrize("width", [1.2, 2, 3, 5, 9])
def test_crack_length_is_within_two_percent_at_any_angle(width):
    y, x = np.mgrid[:400, :400] - 200.2
    for angle in np.radians(np.arange(0, 180, 7.5)):
        along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        (crack,) = survey_damage((abs(along) <= 150) & (abs(across) <= width / 2)).regions
        assert crack.kind == "crack"
        assert crack.length == pytest.approx(300, rel=0.02)
        assert crack.width == pytest.approx(width, abs=1)


def test_a_curved_or_branched_crack_is_measured_along_all_of_it():
    mask = cv2.circle(blank(400, 800), (200, 200), 150, 255, 2)
    cv2.line(mask, (450, 100), (750, 100), 255, 2)
    cv2.line(mask, (600, 100), (720, 260), 255, 2)
    ring, fork = survey_damage(mask).regions
    assert (ring.length, fork.length) == pytest.approx((300 * np.pi, 500), rel=0.02)


def test_a_crack_that_runs_into_a_loss_is_a_region_of_its_own():
    mask = cv2.line(blank(), (80, 80), (320, 260), 255, 2)
    loss, crack = survey_damage(cv2.circle(mask, (80, 80), 50, 255, -1)).regions
    assert (loss.kind, crack.kind) == ("loss", "crack")
    assert loss.area == pytest.approx(np.pi * 50**2, rel=0.01)
    assert crack.length == pytest.approx(250, rel=0.02)


def test_corners_specks_and_holes_make_no_cracks():
    mask = cv2.fillPoly(blank(), [np.array([(20, 20), (380, 60), (20, 120)])], 255)
    mask[200:300, 50:250], mask[230:260, 90:120], mask[350:353, 10:13] = 255, 0, 255
    _, frame, speck = regions = survey_damage(mask).regions
    assert {region.kind for region in regions} == {"loss"}
    assert (frame.area, frame.length, frame.width) == (19100, 200, 100)
    assert (len(frame.outline.interiors), speck.area) == (1, 9)
    assert len(survey_damage(mask, min_area=10).regions) == 2


def test_a_fine_scan_has_wider_cracks_and_its_own_pixel_size():
    mask = cv2.line(blank(200, 900), (50, 100), (850, 100), 255, 24)
    assert survey_damage(mask).regions[0].kind == "loss"
    (row,) = survey_damage(remember(mask, Record(scale=4, pixel_size_mm=0.1))).rows()
    assert (row["kind"], row["length_mm"]) == ("crack", pytest.approx(82, rel=0.02))


def test_classes_may_overlap():
    loss, salt = blank(), blank()
    loss[50:150, 50:150] = salt[100:200, 100:300] = 1
    survey = survey_damage(loss, classes={"salt": salt}, pixel_size="2 mm")
    totals = {total["kind"]: total["area_mm2"] for total in survey.totals()}
    assert totals == {"loss": 40000, "salt": 80000}
    assert [region.kind for region in survey.regions_at(120, 120)] == ["loss", "salt"]


def test_unsure_pixels_are_no_damage_even_in_a_jpeg():
    mask = cv2.circle(cv2.circle(blank(), (99, 99), 50, 128, -1), (299, 299), 50, 224, -1)
    survey = survey_damage(cv2.imdecode(cv2.imencode(".jpg", mask)[1], cv2.IMREAD_COLOR))
    assert [region.area for region in survey.regions] == [np.count_nonzero(mask == 224)]
    assert "unsure" in survey.notes[0]


def test_a_mask_on_white_or_a_photograph_is_not_taken_for_damage():
    mask = 255 - cv2.circle(blank(), (99, 99), 50, 255, -1)
    with pytest.raises(MuralError, match="may be the black part"):
        survey_damage(mask)
    assert survey_damage(mask, damage_is="black").regions[0].area == np.count_nonzero(mask == 0)
    with pytest.raises(MuralError, match="like a photograph"):
        survey_damage(np.random.default_rng(0).integers(60, 200, (50, 50, 3), np.uint8))
