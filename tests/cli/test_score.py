import csv

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from napari_mural import imwrite
from napari_mural.cli import app
from napari_mural.records import Record


def score(*arguments):
    return CliRunner().invoke(app, ["score", *map(str, arguments)])


def box(left, right):
    mask = np.zeros((60, 100), np.uint8)
    mask[20:40, left:right] = 255
    return mask


@pytest.fixture
def folders(tmp_path):
    results, references = tmp_path / "results", tmp_path / "true"
    references.mkdir()
    for name, true in {"a": box(20, 40), "b": box(10, 30), "intact": box(0, 0)}.items():
        imwrite(results / f"{name}_damage.png", box(10, 30), record=Record(kind="damage"))
        imwrite(results / f"{name}_enhanced.png", box(0, 9), record=Record(kind="enhanced"))
        cv2.imwrite(references / f"{name.upper()}.PNG", true // 255)
    (results / "._a_damage.png").write_text("not an image")
    return results, references


def test_folders_pair_by_name_and_intact_walls_stay_out_of_the_mean(folders):
    result = score(folders[0], "--reference", folders[1])
    assert result.exit_code == 0
    assert "Mean of 2 damage maps: Dice 0.750" in result.stdout
    assert "Mean of 1 with no true damage: Damaged share 6.67%" in result.stdout


def test_a_bad_pair_is_named_and_does_not_stop_the_rest(folders):
    cv2.imwrite(folders[1] / "B.PNG", box(10, 30)[1:])
    (folders[1] / "INTACT.PNG").unlink()
    result = score(folders[0], "--reference", folders[1], "--csv")
    assert result.exit_code == 1
    assert [row["dice"] for row in csv.DictReader(result.stdout.splitlines())] == ["0.5"]
    size, missing = result.stderr.splitlines()
    assert "b_damage.png" in size and "same size" in size
    assert "intact_damage.png: no reference" in missing


def test_a_reference_with_white_lines_is_read_as_a_negative_and_said_to_be(tmp_path):
    cv2.imwrite(tmp_path / "ours.png", 255 - box(50, 52))
    cv2.imwrite(tmp_path / "theirs.png", box(50, 52))
    result = score(tmp_path / "ours.png", "--reference", tmp_path / "theirs.png")
    assert result.stdout.splitlines()[1].split()[:2] == ["F", "1.000"]
    assert "negative" in result.stdout


@pytest.mark.parametrize("options", [[], ["--csv"]])
def test_any_name_is_printed_to_a_file_in_a_windows_code_page(tmp_path, options):
    for name in ("壁画.png", "b.png"):
        imwrite(tmp_path / name, box(10, 30))
    result = CliRunner(charset="cp1252").invoke(app, ["score", str(tmp_path), *options])
    assert result.exit_code == 0
    assert "壁画.png".encode() in result.stdout_bytes
