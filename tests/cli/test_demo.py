from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from napari_mural.cli.sheet import side_by_side

PARTS = ("damage", "drawing", "enhanced", "side_by_side")


@pytest.fixture
def no_screen(monkeypatch):
    """Qt aborts on a platform that it cannot load, as it does with no display."""
    monkeypatch.setenv("QT_QPA_PLATFORM", "none-such")


def test_with_no_screen_the_sample_goes_to_a_folder(mural, no_screen):
    done = mural("demo")
    assert done.exit_code == 0
    assert done.stdout.startswith("No window can open")
    written = {path.name for path in Path("mural-demo").iterdir()}
    assert written == {f"sample_{part}.png" for part in ("photo", *PARTS)}
    with Image.open("mural-demo/sample_drawing.png") as drawing:
        assert 0 < np.mean(np.asarray(drawing) < 128) < 0.5


def test_a_second_demo_stands_beside_the_first(mural, save_photo):
    save_photo("a.jpg")
    assert [mural("demo", "a.jpg", "-o", "out").exit_code for _ in range(2)] == [0, 0]
    written = {path.name for path in Path("out").iterdir()}
    assert written == {f"{stem}_{part}.png" for stem in ("a", "a-2") for part in PARTS}


def test_with_a_screen_napari_gets_the_image(mural, save_photo, monkeypatch):
    opened = []
    monkeypatch.setattr("napari_mural.cli.demo.why_no_window", lambda: None)
    monkeypatch.setattr("napari_mural.viewer.open_demo", opened.append)
    assert mural("demo", "missing.png").exit_code == 1
    assert mural("demo", save_photo("a.png").name).exit_code == 0
    assert opened == [Path("a.png")]


@pytest.mark.parametrize("size", [(1, 1), (5000, 3), (3, 5000)])
def test_the_sheet_takes_any_shape(tmp_path, size):
    Image.new("RGB", size, "white").save(tmp_path / "a.png")
    sheet = side_by_side(*[tmp_path / "a.png"] * 4)
    assert 100 < min(sheet.shape[:2]) <= max(sheet.shape) < 3000


def test_doctor_names_the_device_the_models_and_the_screen(mural, no_screen):
    done = mural("doctor")
    report = dict(line.split(":", 1) for line in done.stdout.splitlines())
    assert done.exit_code == 0
    assert report["Device"].split()[0].strip(",") in ("cpu", "cuda", "mps")
    assert all("ok" in report[f"Model {task}"] for task in ("lines", "refine", "damage"))
    assert "none can open" in report["Window"]


def test_doctor_fails_on_weights_that_fail_their_hash(mural, no_screen, monkeypatch):
    monkeypatch.setattr("napari_mural.models.weights._hash", lambda *_: "0" * 64)
    done = mural("doctor")
    assert (done.exit_code, "fail their hash" in done.stdout) == (1, True)
