import dask.array as da
import numpy as np
import pytest

import napari_mural as nm
from napari_mural.models import likeness
from napari_mural.stages.damage import DetectDamage
from napari_mural.training.teach import Pupil

GREEN = np.s_[20:60, 20:70], np.s_[100:140, 130:180]
BLUE = np.s_[20:60, 130:180], np.s_[100:140, 20:70]


@pytest.fixture
def photo():
    """Two green and two blue patches on ochre."""
    photo = np.full((160, 200, 3), (190, 150, 100), float)
    for places, colour in ((GREEN, (60, 150, 70)), (BLUE, (60, 80, 170))):
        for place in places:
            photo[place] = colour
    return (photo + np.random.default_rng(0).normal(0, 3, photo.shape)).astype(np.uint8)


def strokes_on(yes=(), no=(), shape=(160, 200)):
    strokes = np.zeros(shape, np.uint8)
    for label, places in ((2, yes), (1, no)):
        for rows, columns in places:
            strokes[rows.start + 15 : rows.start + 25, columns.start + 2 : columns.stop - 2] = label
    return strokes


GROUND = np.s_[60:100, 10:190]


@pytest.mark.parametrize("scale", [None, 0.75, 2])
@pytest.mark.parametrize(("lost", "sound"), [(GREEN, BLUE), (BLUE, GREEN)])
def test_strokes_hold_and_spread_to_what_looks_alike(photo, lost, sound, scale):
    strokes = strokes_on([lost[0]], [sound[0], GROUND])
    zoom = 2 if scale == 2 else 1
    photo, painted = (each.repeat(zoom, 0).repeat(zoom, 1) for each in (photo, strokes))
    model = nm.teach_damage(photo, painted, scale=scale)
    chance = nm.detect_damage(photo, model=model)
    assert (chance.shape, chance.dtype) == (painted.shape, np.float32)
    assert nm.record_of(chance).scale == (scale or model.scale)
    chance = chance[::zoom, ::zoom]
    assert ((chance >= 0.5) == (strokes == 2))[strokes > 0].mean() > 0.99
    assert (chance[lost[1]] >= 0.5).mean() > 0.4 > 0.1 > (chance[sound[1]] >= 0.5).mean()


@pytest.mark.parametrize("label", [1, 2])
def test_strokes_of_one_side_are_enough(photo, label):
    strokes = (strokes_on([GREEN[0]]) > 0) * label
    found = nm.detect_damage(photo, model=nm.teach_damage(photo, strokes)) >= 0.5
    assert (found[strokes > 0] == (label == 2)).mean() > 0.99
    # Far from any stroke, the network still has the word.
    assert (found == (nm.detect_damage(photo) >= 0.5))[70:90].mean() > 0.8


def test_classes_overlap_and_feed_a_survey(photo):
    classes = {
        "salt": strokes_on([GREEN[0]], [BLUE[0], GROUND]),
        "soot": strokes_on([GREEN[0], BLUE[0]]) > 0,
    }
    model = nm.teach_damage(photo, classes=classes)
    maps = {name: nm.detect_damage(photo, model=model, kind=name) for name in model.classes}
    assert maps["salt"][120, 155] > 0.5 > maps["salt"][120, 45]
    assert min(maps["soot"][120, 155], maps["soot"][120, 45]) > 0.5 > maps["soot"][80, 100]
    assert {region.kind for region in nm.survey_damage(classes=maps).regions} == {"salt", "soot"}
    untaught = nm.detect_damage(photo, scale=model.scale)
    assert np.array_equal(nm.detect_damage(photo, model=model), untaught)
    with pytest.raises(nm.MuralError, match="only damage, salt, soot"):
        nm.detect_damage(photo, model=model, kind="mould")


def test_model_depends_on_the_strokes_alone(photo, monkeypatch):
    strokes = strokes_on([GREEN[0]], [GROUND])
    lazy = nm.teach_damage(da.from_array(photo, (70, 90, 3)), da.from_array(strokes, 64))
    pupil = Pupil(photo, DetectDamage())
    monkeypatch.setattr(likeness, "running", lambda *_: pytest.fail("The network ran again"))
    assert pupil.learn(strokes_on([BLUE[0]]), {}).sha256 != lazy.sha256
    assert pupil.learn(strokes, {}).sha256 == lazy.sha256


def test_tiles_leave_no_seam(photo):
    wall = np.tile(photo, (1, 7, 1))
    strokes = strokes_on([GREEN[0], np.s_[20:60, 1220:1270]], [GROUND], wall.shape[:2])
    model = nm.teach_damage(wall, strokes, scale=1)
    tiled = nm.detect_damage(da.from_array(wall, 300), model=model).compute()
    whole = DetectDamage(model=model).operation(1)(wall)
    assert np.array_equal(tiled, nm.detect_damage(wall, model=model))
    assert ((tiled >= 0.5) != (whole >= 0.5))[:, 1000:1050].mean() < 0.005


@pytest.mark.parametrize("shape", [(1, 2), (40, 50), (40, 50, 3)])
def test_tiny_and_plain_pictures_give_numbers(shape):
    photo, strokes = np.full(shape, 0.5), np.zeros(shape[:2], int)
    strokes[0, :2] = 1, 2
    assert np.isfinite(nm.detect_damage(photo, model=nm.teach_damage(photo, strokes))).all()


def test_strokes_on_transparent_pixels_teach_nothing(photo):
    photo = np.dstack([photo, np.full(photo.shape[:2], 255, np.uint8)])
    photo[GREEN[0]] = 0
    with pytest.raises(nm.MuralError, match="No stroke lies on the picture"):
        nm.teach_damage(photo, strokes_on([GREEN[0]]))


@pytest.mark.parametrize(
    ("strokes", "classes", "message"),
    [
        (strokes_on(), {}, "No stroke"),
        (strokes_on(GREEN)[1:], {}, "shape"),
        (strokes_on(GREEN) * 100, {}, "other values"),
        (strokes_on(GREEN) > 0, {}, "other values"),
        (None, {"salt": strokes_on(no=GREEN)}, "do not show it"),
        (None, {"Damage": strokes_on(GREEN)}, "already a class"),
        (None, {"salt": strokes_on(GREEN), " Salt": strokes_on(BLUE)}, "already a class"),
        (None, {"": strokes_on(GREEN)}, "cannot name"),
    ],
)
def test_bad_strokes_are_refused_with_the_cause(photo, strokes, classes, message):
    with pytest.raises(nm.MuralError, match=message):
        nm.teach_damage(photo, strokes, classes=classes)
