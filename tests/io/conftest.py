import cv2
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("NAPARI_MURAL_CACHE", str(folder))
    return folder


@pytest.fixture
def paint():
    """Makes smooth, moderately coloured pictures with no symmetry."""

    def make(height=70, width=100, seed=0):
        coarse = np.random.default_rng(seed).integers(70, 190, (7, 9, 3), dtype=np.uint8)
        return cv2.resize(coarse, (width, height))

    return make


@pytest.fixture
def picture(paint):
    return paint()


@pytest.fixture
def all_large(monkeypatch):
    """Small pictures take the paths meant for gigapixel ones."""
    for module in ("read", "formats.tiff", "formats.streamed_writer"):
        monkeypatch.setattr(f"napari_mural.io.{module}.IN_MEMORY", 1000)
    monkeypatch.setattr("napari_mural.io.read._AT_ONCE", 100)
