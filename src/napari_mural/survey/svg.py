"""SVG at true scale, with layers that Inkscape and Illustrator show as such."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import TextIO

import numpy as np

from napari_mural.survey.condition import Survey
from napari_mural.survey.regions import CRACK, LOSS
from napari_mural.survey.sheet import Sheet, colours, spell


@contextmanager
def drawing(file: TextIO, sheet: Sheet) -> Iterator[None]:
    width, height = (f"{side:.10g}" for side in sheet.extent)
    file.write(
        '<?xml version="1.0" encoding="UTF-8"?>\n<svg xmlns="http://www.w3.org/2000/svg" '
        'xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" '
        f'width="{width}{sheet.unit}" height="{height}{sheet.unit}" '
        f'viewBox="0 0 {width} {height}" stroke-linecap="round" stroke-linejoin="round">\n'
        f"<metadata>{escape(sheet.provenance(), quote=False)}</metadata>\n"
    )
    yield
    file.write("</svg>\n")


@contextmanager
def layer(file: TextIO, id: str, name: str, style: str = "") -> Iterator[None]:
    file.write(
        f'<g id="{id}" inkscape:groupmode="layer" inkscape:label="{escape(name)}" {style}>\n'
    )
    yield
    file.write("</g>\n")


def path_data(paths: list[np.ndarray], *, closed: bool) -> str:
    if closed:
        return "".join(f"M{spell(' %.10g,%.10g', ring[:-1])}Z" for ring in paths)
    return "".join(f"M{spell(' %.10g,%.10g', line)}" for line in paths)


def write_map(survey: Survey, file: TextIO) -> None:
    """A layer for each kind, and in it one for each status: confirmed solid, proposed dashed."""
    sheet, groups = survey.sheet, survey.mapped()
    pen = sheet.size
    styles = {
        "confirmed": 'fill-opacity="0.7"',
        "proposed": f'fill-opacity="0.25" stroke-dasharray="{4 * pen:g} {3 * pen:g}"',
    }
    with drawing(file, sheet):
        for number, (kind, colour) in enumerate(colours(survey.kinds).items()):
            name = kind if kind in (LOSS, CRACK) else f"class-{number - 1}"
            paint = f'fill="{colour}" stroke="{colour}" stroke-width="{pen:g}" fill-rule="evenodd"'
            with layer(file, name, kind, paint):
                for status in [status for shown, status in groups if shown == kind]:
                    regions = groups[kind, status]
                    shapes = sheet.paths([region.shape for region in regions], up=False)
                    with layer(file, f"{name}-{status}", status, styles[status]):
                        for region, paths in zip(regions, shapes, strict=True):
                            closed = region.shape is region.outline
                            fill = "" if closed else ' fill="none"'
                            data = path_data(paths, closed=closed)
                            file.write(f'<path id="region-{region.id}"{fill} d="{data}"/>\n')
