import gc
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import napari_mural as nm
from napari_mural.cli import COMMANDS
from napari_mural.io import read_record
from napari_mural.stages.drawing import DrawLines


def loaded(path):
    with Image.open(path) as image:
        return np.asarray(image)


def stages(path):
    return [step.stage for step in read_record(path).steps]


@pytest.mark.parametrize("name", ["ink.png", "ink.tif", "ink.ome.tif"])
def test_ink_on_a_transparent_ground_is_the_same_drawing(mural, save_photo, name):
    drawing = nm.draw_lines(loaded(save_photo("a.png")))
    assert mural("lines", "a.png", "-o", name, "--transparent").exit_code == 0
    ink = np.asarray(nm.imread(name))
    assert not ink[..., :3].any()
    assert np.array_equal(ink[..., 3], 255 - drawing)
    assert nm.metrics.score_drawing(nm.imread(name), drawing).f_score == 1


def test_commands_give_what_the_functions_give(mural, save_photo):
    photo = loaded(save_photo("a.png"))
    chance = nm.detect_damage(photo)
    middle = float(np.median(chance))
    for number, (words, expected) in enumerate(
        [
            (["enhance", "--clip-limit", 4], nm.enhance(photo, clip_limit=4)),
            (["lines"], nm.draw_lines(photo)),
            (["lines", "--method", "canny"], nm.draw_lines(photo, method="canny")),
            (["damage"], (chance >= 0.5) * 255),
            (["damage", "--threshold", middle], (chance >= middle) * 255),
            (["damage", "--chance"], (chance * 65535).round()),
        ]
    ):
        assert mural(*words, "a.png", "-o", f"{number}.png").exit_code == 0
        assert np.array_equal(loaded(f"{number}.png"), expected), words


def test_a_result_hands_its_record_to_the_next_command(mural, save_photo):
    save_photo("a.png")
    mural("enhance", "a.png", "-o", "b.png", "--scale", 2)
    mural("lines", "b.png", "-o", "c.tif")
    mural("refine", "c.tif", "-o", "d.png")
    assert stages("d.png") == ["enhance", "lines", "refine", "refine"]
    assert {step.parameters["scale"] for step in read_record("d.png").steps} == {2}
    assert read_record("d.png").source == "a.png"
    assert "c.tif: it is a line drawing" in mural("damage", "c.tif", "-o", "e.png").stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.png", "-o", "b.png"], "missing.png: there is no such file"),
        (["two\nlines\x1b[2J.png", "-o", "b.png"], r"two\nlines\x1b[2J.png"),
        (["a.png", "-o", "a.png", "--overwrite"], "a.png: it is an input"),
        (["a.png", "-o", "old.png"], "old.png: it already exists"),
        (["a.png", "-o", "b.doc"], "b.doc: it needs a name"),
        (["a.png", "-o", "old.png/b.png"], "could not be written"),
        (["a.png", "-o", "b.png", "--scale", "99"], "scale=99"),
        (["a.png", "-o", "b.png", "--threshold", "50"], "threshold=50"),
        (["a.png", "-o", "b.png", "--model", "old.png"], "not a whole napari-mural model"),
        (["a.png", "-o", "b.png", "--scheduler", "nonsense://"], "No dask scheduler"),
    ],
)
def test_a_fault_is_one_line_and_changes_nothing(mural, save_photo, tmp_path, words, cause):
    before = {path: path.read_bytes() for path in (save_photo("a.png"), save_photo("old.png"))}
    done = mural("damage", *words)
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_redirected_errors_spell_any_name(tmp_path):
    command = [sys.executable, "-c", "from napari_mural.cli import app; app()", "score", "壁画.png"]
    code_page = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, cwd=tmp_path, env=code_page, capture_output=True)
    assert "壁画.png: there is no such file" in done.stderr.decode()


def test_ctrl_c_is_one_line(mural, save_photo, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("napari_mural.io.workspace.Workspace.publish", interrupt)
    done = mural("enhance", save_photo("a.png"), "-o", "b.png")
    assert (done.exit_code, done.stderr.count("\n")) == (130, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]


def test_every_field_is_an_option(mural):
    text = mural("lines", "--help").stdout
    assert all(f"--{name.replace('_', '-')}" in text for name in DrawLines.model_fields)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_listed_and_loads(mural, name):
    assert f"\n  {name} " in mural("--help").stdout
    assert "Usage:" in mural(name, "--help").stdout


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], {"numpy", "pydantic"}),
        (["lines", "--help"], {"torch", "dask", "scipy", "napari"}),
        (["lines", "a.png", "-o", "b.png"], {"dask", "zarr", "napari", "matplotlib"}),
    ],
)
def test_a_command_imports_only_what_it_needs(save_photo, tmp_path, words, unwanted):
    save_photo("a.png")
    script = "from napari_mural.cli import app; import sys; "
    script += "assert not app(standalone_mode=False); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script, *words], cwd=tmp_path)
    assert not unwanted & set(printed.decode().splitlines()[-1].split())


def test_a_scheduler_that_does_not_answer_leaves_no_default_client(mural, save_photo):
    from distributed import default_client

    gc.disable()
    try:
        save_photo("a.png")
        assert mural("enhance", "a.png", "-o", "b.png", "--scheduler", "nonsense://").exit_code == 1
        with pytest.raises(ValueError, match="No clients"):
            default_client()
    finally:
        gc.enable()
