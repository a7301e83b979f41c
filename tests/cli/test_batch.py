from pathlib import Path

import numpy as np
import pytest

import napari_mural as nm
from napari_mural.cli.group import expand_wildcards
from napari_mural.cli.inputs import distinct_stems
from napari_mural.io import formats, read


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def results(*stems, suffix="png"):
    kinds = ("damage", "drawing", "enhanced")
    return sorted(f"{stem}_{kind}.{suffix}" for stem in stems for kind in kinds)


def test_run_gives_what_the_single_commands_give(mural, save_photo):
    save_photo("a.jpg")
    assert mural("run", "a.jpg", "-o", "out", "--format", "ome.tif").exit_code == 0
    assert names("out") == results("a", suffix="ome.tif")
    for command, kind in [("enhance", "enhanced"), ("lines", "drawing"), ("damage", "damage")]:
        mural(command, "a.jpg", "-o", f"{kind}.png")
        alone, together = nm.imread(f"{kind}.png"), nm.imread(f"out/a_{kind}.ome.tif")
        assert np.array_equal(alone.compute(), together.compute())
        assert nm.record_of(alone) == nm.record_of(together)


def test_each_photograph_is_decoded_once(mural, save_photo, monkeypatch):
    opened = []
    monkeypatch.setattr(read, "open_stored", lambda p: opened.append(p) or formats.open_stored(p))
    mural("run", save_photo("a.jpg"), "-o", "out")
    assert len(opened) == 1


def test_a_folder_as_people_have_them(mural, save_photo, tmp_path):
    save_photo("in/北壁 [1].JPG")
    save_photo("in/sub/b.png")
    for clutter in ("Thumbs.db", "._北壁 [1].JPG", ".DS_Store", "notes.txt", "c.CR2"):
        (tmp_path / "in" / clutter).write_bytes(b"\0\5\x16\7")
    done = mural("run", "in", "in/北壁 [1].JPG", "-o", "out")
    assert done.exit_code == 0
    assert done.stderr.startswith(f"Skipped {Path('in/c.CR2')}")
    assert names("out") == results("北壁 [1]")
    assert mural("run", "in", "-o", "out", "--recursive").exit_code == 0
    assert names("out") == results("北壁 [1]", "b")


def test_a_second_run_keeps_its_results_and_does_not_take_them_for_photographs(mural, save_photo):
    save_photo("in/a.png")
    mural("run", "in", "-o", "in")
    again = mural("run", "in", "-o", "in")
    assert (again.exit_code, again.stdout.count("up to date")) == (0, 3)
    assert names("in") == ["a.png", *results("a")]


def test_results_of_other_settings_or_pixels_are_replaced_only_when_asked(mural, save_photo):
    save_photo("a.png")
    mural("run", "a.png", "-o", "out")
    first = Path("out/a_enhanced.png").read_bytes()
    assert "already exists" in mural("run", "a.png", "-o", "out", "--clip-limit", 5).stderr
    save_photo("a.png", radius=20)
    assert "already exists" in mural("run", "a.png", "-o", "out").stderr
    assert Path("out/a_enhanced.png").read_bytes() == first
    assert mural("run", "a.png", "-o", "out", "--overwrite").exit_code == 0
    assert Path("out/a_enhanced.png").read_bytes() != first


def test_a_result_never_replaces_another_photograph_of_the_batch(mural, save_photo):
    save_photo("in/a.png")
    traced = save_photo("in/a_drawing.png")
    before = traced.read_bytes()
    done = mural("run", "in", "-o", "in", "--overwrite")
    assert "a_drawing.png: it is an input" in done.stderr
    assert traced.read_bytes() == before


def test_one_bad_file_does_not_stop_the_rest(mural, save_photo):
    broken = save_photo("in/a.jpg")
    broken.write_bytes(broken.read_bytes()[:900])
    save_photo("in/b.png")
    save_photo("in/b.tif", radius=20)
    done = mural("run", "missing.png", "in", "-o", "out")
    assert done.exit_code == 1
    assert ["missing.png" in done.stderr, "a.jpg: it is truncated" in done.stderr] == [True] * 2
    assert "2 of 4 photographs" in done.stdout
    assert names("out") == results("b_png", "b_tif")


def test_a_bad_model_is_reported_once(mural, save_photo):
    done = mural("run", save_photo("a.png"), save_photo("b.png"), "-o", "out", "--model", "none")
    assert (done.exit_code, done.stderr.count("\n")) == (1, 1)


def test_an_empty_folder_is_a_fault(mural):
    assert "no photographs" in mural("run", ".", "-o", "out").stderr


@pytest.mark.parametrize(
    ("paths", "stems"),
    [
        (["a.png", "b.ome.tif", "c.1.jpg"], ["a", "b", "c.1"]),
        (["a.png", "A.jpg"], ["a_png", "A_jpg"]),
        (["north/1.jpg", "south/1.jpg"], ["north_1", "south_1"]),
        (["x/raw/1.jpg", "y/raw/1.jpg", "raw_1-2.jpg"], ["raw_1", "raw_1-3", "raw_1-2"]),
        (["a.png", "a.jpg", "a_png.tif"], ["a_png", "a_jpg", "a_png-2"]),
        (["壁" * 80 + "a.png", "壁" * 80 + "b.png"], ["壁" * 66, "壁" * 66 + "-2"]),
    ],
)
def test_no_two_inputs_share_a_stem(paths, stems):
    assert distinct_stems(list(map(Path, paths))) == stems


def test_on_windows_brackets_are_part_of_a_name_and_stars_are_wild(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a1.png", "a[1].png", "a[1]b.png"):
        (tmp_path / name).touch()
    words = ["a[1].png", "a[1]*.png", "*.tif"]
    assert expand_wildcards(words) == ["a[1].png", "a[1].png", "a[1]b.png", "*.tif"]
