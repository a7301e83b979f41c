import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from napari_mural import imwrite
from napari_mural.cli import app
from napari_mural.records import Record


def run(line):
    return CliRunner().invoke(app, line.split())


def rows():
    return list(csv.DictReader(Path("out/regions.csv").read_text("utf-8-sig").splitlines()))


@pytest.fixture(autouse=True)
def mask(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mask = np.zeros((100, 200), np.uint8)
    mask[20:60, 20:70] = 255
    Image.fromarray(mask).save("mask.png", dpi=(300, 300))
    return mask


def test_survey_writes_five_files_once():
    line = "survey mask.png --pixel-size 0,5mm --class 盐=mask.png -o out"
    assert run(line).exit_code == 0
    assert len(list(Path("out").iterdir())) == 5
    assert [(row["kind"], row["area_mm2"]) for row in rows()] == [
        ("loss", "500.0"),
        ("盐", "500.0"),
    ]
    assert "already exists" in run(line).stderr
    assert run(f"{line} --overwrite").exit_code == 0


def test_the_scale_comes_from_ome_metadata_but_never_from_dpi(mask):
    run("survey mask.png -o out")
    assert rows()[0]["area_px"] == "2000.0"
    imwrite("wall.ome.tif", mask, record=Record(pixel_size_mm=2))
    for inputs in ("wall.ome.tif", "mask.png --background wall.ome.tif"):
        run(f"survey {inputs} -o out --overwrite")
        assert rows()[0]["area_mm2"] == "8000.0"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--pixel-size 300dpi", "print resolution"),
        ("--background small.png", "small.png: it is 200 × 50"),
        ("--class salt=small.png", "'salt' is 200 × 50"),
        ("--class salt", "as in salt=salt.png"),
        ("--crack-width 0", "1 to 100"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(mask, options, cause):
    imwrite("small.png", mask[:50])
    result = run(f"survey mask.png -o out {options}")
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, cause in line, Path("out").exists()) == (1, True, False)


def test_trace_dashes_strokes_over_damage():
    drawing = np.full((100, 200), 255, np.uint8)
    drawing[40, 5:150] = 0
    imwrite("drawing.png", drawing)
    assert "3 paths" in run("trace drawing.png --damage mask.png -o lines.svg").stdout
    assert Path("lines.svg").read_text().count("stroke-dasharray") == 1
