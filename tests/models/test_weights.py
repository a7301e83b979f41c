import hashlib
import shutil

import numpy as np
import pytest
import safetensors.numpy

import napari_mural as nm
from napari_mural.models import weights

WALL = np.full((32, 32, 3), 128, np.uint8)


def test_shipped_weights_have_hashes_cards_and_a_small_size():
    files = [weights.resolve(task, None).file for task in ("lines", "refine", "damage")]
    for file in files:
        assert (
            hashlib.sha256(file.read_bytes()).hexdigest() == weights.shipped()[file.stem]["sha256"]
        )
        assert "model-labelled" in file.with_suffix(".md").read_text(encoding="utf-8")
    assert sum(file.stat().st_size for file in files) < 25e6


def test_weights_that_fail_their_hash_are_refused(tmp_path, monkeypatch):
    folder = shutil.copytree(weights.resolve("lines", None).file.parent, tmp_path / "weights")
    monkeypatch.setattr(weights, "_folder", lambda: folder)
    file = folder / "lines.safetensors"
    data = bytearray(file.read_bytes())
    data[-1] ^= 1
    file.write_bytes(data)
    with pytest.raises(nm.MuralError, match="fail their hash"):
        nm.draw_lines(WALL)
    file.unlink()
    with pytest.raises(nm.MuralError, match="missing; reinstall"):
        nm.draw_lines(WALL)


def test_a_wrong_model_file_is_refused(tmp_path):
    with pytest.raises(nm.MuralError, match="model for 'damage'"):
        nm.draw_lines(WALL, model=weights.resolve("damage", None).file)
    file = tmp_path / "model.safetensors"
    for content in (b"\x80\x04pickle", safetensors.numpy.save({"a": np.zeros(1)})):
        file.write_bytes(content)
        with pytest.raises(nm.MuralError, match="not a whole napari-mural model"):
            nm.draw_lines(WALL, model=file)


def test_a_model_with_missing_tensors_never_runs_half_untrained(tmp_path):
    shipped = weights.resolve("lines", None).file
    tensors = safetensors.numpy.load_file(shipped)
    tensors.popitem()
    with safetensors.safe_open(shipped, "numpy") as file:
        safetensors.numpy.save_file(tensors, tmp_path / "cut.safetensors", file.metadata())
    with pytest.raises(nm.MuralError, match="do not fit"):
        nm.draw_lines(WALL, model=tmp_path / "cut.safetensors")


def test_a_users_model_is_recorded_by_hash_and_not_by_path(tmp_path):
    own = shutil.copy(weights.resolve("lines", None).file, tmp_path / "private.safetensors")
    record = nm.record_of(nm.draw_lines(WALL, model=own))
    assert record.steps[1].model_sha256 == weights.shipped()["lines"]["sha256"]
    assert "private" not in record.model_dump_json()
