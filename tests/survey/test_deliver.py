import csv
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import cv2
import ezdxf
import numpy as np
import pytest
import shapely

from napari_mural import MuralError, survey_damage
from napari_mural.survey import dxf

SVG = "{http://www.w3.org/2000/svg}"
LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"
NAMES = ["=1+1;@x", '"><script>alert(1)</script>', "盐害", "0", "a\\U+0041%%d"]


@pytest.fixture
def survey():
    mask = np.zeros((300, 500), np.uint8)
    mask[20:120, 40:240], mask[50:80, 90:120], mask[200:240, 300:340] = 255, 0, 255
    cv2.line(mask, (40, 280), (440, 280), 255)
    return survey_damage(mask, pixel_size="0.5mm")


def table(folder):
    with (folder / "regions.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_tables_have_one_entry_for_each_region(survey, tmp_path):
    survey.decide(2, "rejected")
    survey.write(tmp_path)
    rows = table(tmp_path)
    assert [(r["id"], r["kind"], r["status"], r["area_mm2"], r["length_mm"]) for r in rows] == [
        ("1", "loss", "proposed", "4775.0", "100.0"),
        ("2", "loss", "rejected", "400.0", "20.0"),
        ("3", "crack", "proposed", "100.25", "200.0"),
    ]
    features = json.loads((tmp_path / "regions.geojson").read_text())["features"]
    assert [feature["properties"] for feature in features] == survey.rows()
    frame, _, crack = (shapely.geometry.shape(feature["geometry"]) for feature in features)
    assert (frame.area, frame.bounds, crack.length) == (4775, (20, 90, 120, 140), 200)
    assert frame.contains(shapely.Point(float(rows[0]["x_mm"]), float(rows[0]["y_mm"])))


def test_maps_are_at_true_scale_with_a_layer_for_each_kind(survey, tmp_path):
    survey.decide(1, "confirmed")
    survey.decide(2, "rejected")
    survey.write(tmp_path)
    root = ElementTree.parse(tmp_path / "map.svg").getroot()
    assert [root.get(key) for key in ("width", "height", "viewBox")] == [
        "250mm",
        "150mm",
        "0 0 250 150",
    ]
    assert [layer.get(LABEL) for layer in root.findall(f"{SVG}g")] == ["loss", "crack"]
    (path,) = root.findall(f".//*[@id='loss-confirmed']/{SVG}path")
    rings = [np.array(re.findall(r"([\d.]+),([\d.]+)", r), float) for r in path.get("d").split("Z")]
    frame = shapely.Polygon(rings[0], rings[1:2])
    assert (frame.area, frame.bounds) == (4775, (20, 10, 120, 60))
    assert len(root.findall(f".//{SVG}path")) == 2

    document = ezdxf.readfile(tmp_path / "map.dxf")
    audit, space = document.audit(), document.modelspace()
    assert (audit.errors, audit.fixes, document.units) == ([], [], ezdxf.units.MM)
    assert int(document.header["$HANDSEED"], 16) > max(int(e.dxf.handle, 16) for e in space)
    (hatch,) = space.query("HATCH[layer=='loss']")
    outer, hole = ([vertex[:2] for vertex in path.vertices] for path in hatch.paths)
    frame = shapely.Polygon(outer, [hole])
    assert (frame.area, frame.bounds) == (4775, (20, 90, 120, 140))
    assert [tag.value for tag in hatch.get_xdata("NAPARI_MURAL")] == [1, "confirmed"]
    (crack,) = space.query("LWPOLYLINE[layer=='crack']")
    assert (shapely.LineString(crack.get_points("xy")).length, crack.dxf.linetype) == (
        200,
        "DASHED",
    )


@pytest.mark.parametrize("name", NAMES)
def test_typed_names_stay_text(survey, tmp_path, name):
    survey.decide(1, kind=name)
    survey.write(tmp_path, title=name)
    assert table(tmp_path)[0]["kind"] == {"=1+1;@x": "'=1+1;'@x"}.get(name, name)
    assert (tmp_path / "regions.csv").read_bytes().startswith(b"\xef\xbb\xbf") != name.isascii()
    assert ElementTree.parse(tmp_path / "map.svg").findall(f"{SVG}g")[-1].get(LABEL) == name
    assert "<script" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    document = ezdxf.readfile(tmp_path / "map.dxf")
    layers = {hatch.dxf.layer for hatch in document.modelspace().query("HATCH")}
    assert (document.audit().errors, len(layers - {"0"})) == ([], 2)
    assert name.isascii() or name in layers


def test_the_report_stands_alone(survey, tmp_path):
    survey.write(tmp_path, background=np.full((300, 500, 4), 200, np.uint8))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert [link[:15] for link in re.findall(r'(?:href|src)="([^"]*)', page)] == ["data:image/jpeg"]
    assert 'style="width: 20.0%"><span>5 cm' in page
    assert "5\N{NARROW NO-BREAK SPACE}175" in page
    assert "0.5 mm per pixel" in page


@pytest.mark.parametrize("mask", [np.zeros((1, 1)), np.ones((1, 1)), np.ones((1, 5000))])
def test_without_a_scale_all_is_in_pixels(mask, tmp_path):
    survey_damage(mask).write(tmp_path, background=mask)
    assert [float(row["area_px"]) for row in table(tmp_path)] == [mask.size] * int(mask.any())
    assert len(json.loads((tmp_path / "regions.geojson").read_text())["features"]) == mask.any()
    assert "No scale was given" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_nothing_is_replaced_unasked_or_left_half_written(survey, tmp_path, monkeypatch):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(MuralError, match="already exists"):
        survey.write(tmp_path)

    def fill_disk(survey, file):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(MuralError, match=r"map\.dxf.*Free some"):
        patch.setattr(dxf, "write_map", fill_disk)
        survey.write(tmp_path, overwrite=True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("report.html", "mine")
    ]
    assert sorted(survey.write(tmp_path, overwrite=True)) == sorted(tmp_path.iterdir())


def test_nothing_is_replaced_while_another_program_holds_one_file(survey, tmp_path, monkeypatch):
    def held(path, *args, **options):
        if path.name == "map.dxf":
            raise PermissionError(13, "Permission denied")
        return opened(path, *args, **options)

    survey.write(tmp_path)
    survey.decide(1, "rejected")
    opened = Path.open
    monkeypatch.setattr(Path, "open", held)
    with pytest.raises(MuralError, match=r"map\.dxf.*Close it in other programs"):
        survey.write(tmp_path, overwrite=True)
    assert table(tmp_path)[0]["status"] == "proposed"
