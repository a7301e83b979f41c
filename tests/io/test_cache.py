import os

import numpy as np
import pytest
from PIL import Image

from napari_mural import MuralError, imread
from napari_mural.io.cache import cache_size

pytestmark = pytest.mark.usefixtures("all_large")


def conversion_reports(path):
    reports = []
    imread(path, progress=lambda *report: reports.append(report))
    return reports


def test_a_large_file_is_converted_once_with_progress(tmp_path, paint):
    Image.fromarray(paint(1100, 600)).save(tmp_path / "a.png")
    assert conversion_reports(tmp_path / "a.png") == [(n, 1100) for n in (0, 512, 1024, 1100)]
    assert conversion_reports(tmp_path / "a.png") == []
    assert np.array_equal(imread(tmp_path / "a.png").compute(), paint(1100, 600))


def test_a_file_replaced_with_the_same_size_and_date_is_noticed(tmp_path, paint):
    path = tmp_path / "a.bmp"
    for seed in (0, 1):
        Image.fromarray(paint(seed=seed)).save(path)
        os.utime(path, (10**9, 10**9))
        assert np.array_equal(imread(path).compute(), paint(seed=seed))


def test_the_entry_opened_longest_ago_makes_room(tmp_path, monkeypatch):
    monkeypatch.setenv("NAPARI_MURAL_CACHE_GB", "0.00007")
    noise = np.random.default_rng(0).integers(0, 256, (100, 100, 3), dtype=np.uint8)
    for name in "abc":
        Image.fromarray(noise).save(tmp_path / f"{name}.png")
    converted = [bool(conversion_reports(tmp_path / f"{name}.png")) for name in "abacab"]
    assert converted == [True, True, False, True, False, True]
    assert 60_000 <= cache_size() <= 70_000


def test_a_file_beyond_the_limit_names_the_way_out(tmp_path, picture, monkeypatch):
    monkeypatch.setenv("NAPARI_MURAL_CACHE_GB", "0.00001")
    Image.fromarray(picture).save(tmp_path / "a.png")
    with pytest.raises(MuralError, match=r"a\.png.*raise NAPARI_MURAL_CACHE_GB"):
        imread(tmp_path / "a.png")


def test_a_cancelled_conversion_leaves_nothing(tmp_path, paint, cache):
    def cancel(done, total):
        if done:
            raise InterruptedError

    Image.fromarray(paint(1100, 60)).save(tmp_path / "a.png")
    with pytest.raises(InterruptedError):
        imread(tmp_path / "a.png", progress=cancel)
    assert not list(cache.rglob("*.tile"))
    assert np.array_equal(imread(tmp_path / "a.png").compute(), paint(1100, 60))


def test_a_damaged_entry_is_reported_and_then_made_again(tmp_path, picture, cache):
    Image.fromarray(picture).save(tmp_path / "a.png")
    image = imread(tmp_path / "a.png")
    next(cache.rglob("*.tile")).write_bytes(b"torn by a power cut")
    with pytest.raises(MuralError, match=r"a\.png.*again"):
        image.compute()
    assert np.array_equal(imread(tmp_path / "a.png").compute(), picture)
