import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from napari_mural.cli import app


@pytest.fixture
def mural(tmp_path, monkeypatch):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NAPARI_MURAL_CACHE", str(tmp_path / ".cache"))
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def save_photo(tmp_path):
    """Saves a small painted ring under a name, in the format of its suffix."""

    def save(name, radius=30):
        photo = np.full((96, 128, 3), (150, 185, 205), np.uint8)
        cv2.circle(photo, (64, 48), radius, (30, 30, 50), 2, cv2.LINE_AA)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(path.suffix, photo)[1])
        return path

    return save
