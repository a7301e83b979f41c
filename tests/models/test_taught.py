import json
import pickle

import numpy as np
import pytest
import safetensors.numpy

import napari_mural as nm
from napari_mural.models import inference, likeness, weights
from napari_mural.stages.damage import DetectDamage

PHOTO = np.random.default_rng(0).integers(0, 255, (64, 96, 3), np.uint8)
STROKES = np.repeat(np.uint8([1, 0, 0, 2]), 24)[None].repeat(64, 0)


@pytest.fixture(scope="module")
def model():
    return nm.teach_damage(PHOTO, STROKES, classes={"盐霜": STROKES[:, ::-1]})


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "wall.safetensors")
    return tmp_path / "wall.safetensors"


@pytest.mark.parametrize("kind", ["damage", "盐霜"])
def test_file_gives_the_same_map_without_the_shipped_weights(model, path, monkeypatch, kind):
    expected = nm.detect_damage(PHOTO, model=model, kind=kind)
    monkeypatch.setattr(weights, "_folder", lambda: pytest.fail("Shipped weights were needed"))
    monkeypatch.setattr(likeness._SEEN, "get", lambda key: None)
    inference._ready.cache_clear()
    found = nm.detect_damage(PHOTO, model=path, kind=kind)
    assert np.array_equal(found, expected)
    assert nm.record_of(found) == nm.record_of(expected)


def test_a_worker_needs_no_file(path):
    tiles = DetectDamage(model=path).plan(PHOTO).tiles
    sent, expected = pickle.dumps(tiles), tiles.to_numpy()
    path.unlink()
    inference._ready.cache_clear()
    assert np.array_equal(pickle.loads(sent).to_numpy(), expected)


def test_saving_replaces_nothing_unasked(model, path):
    path.write_bytes(b"earlier")
    with pytest.raises(nm.MuralError, match="already exists"):
        model.save(path)
    with pytest.raises(nm.MuralError, match="ends in"):
        model.save(path.with_suffix(".png"), overwrite=True)
    assert path.read_bytes() == b"earlier"
    model.save(path, overwrite=True)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [model.to_bytes()]


@pytest.mark.parametrize(
    ("tensors", "contents", "message"),
    [
        ({}, {"version": 2}, "newer"),
        ({}, {"scale": 1e-9}, "not a whole"),
        ({}, {"heads": ["damage", "a", "b"]}, "not a whole"),
        ({}, {"heads": ["damage", "\x1b[2J"]}, "not a whole"),
        ({"0.prior": np.float32([np.nan, 0])}, {}, "not a whole"),
        ({"0.centres": np.float32(1)[...]}, {}, "not a whole"),
        (
            {"0.centres": np.zeros((5000, 45), "f4"), "0.votes": np.zeros((2, 5000), "f4")},
            {},
            "not a whole",
        ),
        ({"0.projection": np.zeros((7, 32), "f4")}, {}, "do not fit"),
        ({"base": np.zeros(0, np.uint8)}, {}, "not a whole"),
        ({"base": np.frombuffer(pickle.dumps(print), np.uint8)}, {}, "do not fit"),
    ],
)
def test_a_spoiled_file_is_refused_by_name(path, monkeypatch, tensors, contents, message):
    header = weights.read_header(path)
    header["taught"] |= contents
    tensors = safetensors.numpy.load(path.read_bytes()) | tensors
    path.write_bytes(safetensors.numpy.save(tensors, {weights.HEADER_KEY: json.dumps(header)}))
    with pytest.raises(nm.MuralError, match=f"wall.safetensors.*{message}"):
        nm.detect_damage(PHOTO, model=path)
