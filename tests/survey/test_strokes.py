from xml.etree import ElementTree

import cv2
import ezdxf
import numpy as np
import pytest
import shapely

from napari_mural import MuralError, trace_strokes
from napari_mural.metrics import sweep

PATH = "{http://www.w3.org/2000/svg}path"


def page():
    return np.full((500, 600), 255, np.uint8)


@pytest.mark.parametrize("thickness", [1, 3, 12])
def test_a_stroke_across_tiles_is_one_smooth_path(thickness, monkeypatch):
    monkeypatch.setattr(sweep, "SIDE", 192)
    drawing = cv2.circle(page(), (300, 250), 200, 0, thickness, cv2.LINE_AA)
    strokes = trace_strokes(drawing)
    (ring,) = strokes.lines
    assert ring.is_closed
    assert ring.length == pytest.approx(400 * np.pi, rel=0.01)
    radii = np.linalg.norm(shapely.get_coordinates(ring) - (300.5, 250.5), axis=1)
    assert np.abs(radii - 200).max() < 1.5
    assert strokes.widths[0] == pytest.approx((drawing < 128).sum() / ring.length, abs=1)


def test_dots_and_forks_are_kept():
    drawing = cv2.circle(page(), (50, 50), 1, 0, -1)
    drawing[200:203, 100:401] = drawing[200:401, 249:252] = 0
    lengths = sorted(shapely.length(trace_strokes(drawing).lines))
    assert lengths == pytest.approx([0, 150, 150, 200], abs=3)


def test_the_part_that_crosses_damage_is_dashed_in_both_formats(tmp_path):
    drawing, damage = cv2.line(page(), (50, 100), (550, 100), 0), page() * 0
    damage[50:150, 200:301] = 255
    strokes = trace_strokes(drawing, damage=damage, pixel_size="2mm")
    strokes.write(tmp_path / "a.svg")
    strokes.write(tmp_path / "a.DXF")
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert root.get("width") == "1200mm"
    assert ["stroke-dasharray" in path.attrib for path in root.iter(PATH)] == [False, False, True]
    lines = [
        (shapely.LineString(line.get_points("xy")).length, line.dxf.layer, line.dxf.linetype)
        for line in ezdxf.readfile(tmp_path / "a.DXF").modelspace()
    ]
    assert sorted(lines) == [
        (200, "conjecture", "DASHED"),
        (300, "strokes", "BYLAYER"),
        (500, "strokes", "BYLAYER"),
    ]


def test_a_blank_page_gives_an_empty_file_and_bad_names_are_refused(tmp_path):
    strokes = trace_strokes(page())
    strokes.write(tmp_path / "a.dxf")
    assert len(ezdxf.readfile(tmp_path / "a.dxf").modelspace()) == 0
    for name, cause in (("a.dxf", "already exists"), ("a.png", "no vector format")):
        with pytest.raises(MuralError, match=cause):
            strokes.write(tmp_path / name)
