"""report.html: one printable page that needs no other file."""

import math
from base64 import b64encode
from dataclasses import dataclass
from datetime import date
from heapq import nlargest
from typing import Any, TextIO

import cv2
import numpy as np
import shapely
from jinja2 import Environment, PackageLoader, StrictUndefined

from napari_mural import tones
from napari_mural.io import Progress
from napari_mural.metrics.forms import check_same_size
from napari_mural.metrics.sweep import SIDE
from napari_mural.pixels import ImageLike, pixels_of, read, windows
from napari_mural.records import Record, record_of
from napari_mural.survey.condition import Survey
from napari_mural.survey.regions import Region
from napari_mural.survey.sheet import Sheet, colours
from napari_mural.survey.svg import path_data
from napari_mural.version import __version__

_PICTURE = 3000
"""The longest side of the picture, and the finest detail of the outlines over it."""
_LISTED = 20
"""So many regions of each kind are listed, and numbered on the map."""


@dataclass(frozen=True)
class Picture:
    jpeg: bytes
    record: Record


def picture_of(image: ImageLike, survey: Survey, progress: Progress) -> Picture:
    """A photograph or drawing of any size, made small."""
    pixels = pixels_of(image)
    tones.check_form(pixels, "The background")
    check_same_size(survey.shape, pixels.shape, "The background")
    zoom = min(_PICTURE / max(survey.shape), 1)
    small = np.empty((*(math.ceil(side * zoom) for side in survey.shape), 3), np.uint8)
    blocks = list(windows(pixels.shape, SIDE))
    for done, block in enumerate(blocks, 1):
        tile = read(pixels, block)
        solid, rgb = tones.opacity(tile), tones.to_rgb(tile, radius=0)
        rgb = rgb if solid is None else np.where(solid[..., None], rgb, np.uint8(255))
        place = small[*(slice(math.ceil(s.start * zoom), math.ceil(s.stop * zoom)) for s in block)]
        if place.size:
            place[:] = cv2.resize(rgb, place.shape[1::-1], interpolation=cv2.INTER_AREA)
        progress(done, len(blocks))
    _, jpeg = cv2.imencode(".jpg", small[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])
    return Picture(jpeg.tobytes(), record_of(image))


def write_report(survey: Survey, file: TextIO, picture: Picture | None, title: str | None) -> None:
    sheet, groups = survey.sheet, survey.mapped()
    listed = [
        region
        for kind in survey.kinds
        for region in nlargest(
            _LISTED,
            (*groups.get((kind, "confirmed"), ()), *groups.get((kind, "proposed"), ())),
            key=lambda region: region.area,
        )
    ]
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["figure"] = figure
    page = environment.get_template("report.html").generate(
        survey=survey,
        sheet=sheet,
        title=title or survey.record.source,
        picture=picture,
        picture_data=picture and b64encode(picture.jpeg).decode(),
        colours=colours(survey.kinds),
        layers=[(*key, *_overview(survey, regions)) for key, regions in groups.items()],
        listed=listed,
        numbered=_spaced(listed, max(survey.shape) / 35),
        mapped=sum(map(len, groups.values())),
        bar=_scale_bar(sheet),
        today=date.today().isoformat(),
        version=__version__,
    )
    file.writelines(page)


def _overview(survey: Survey, regions: list[Region]) -> tuple[str, str]:
    """Path data in pixels for the areas and for the lines, no finer than the page can show."""
    detail = max(survey.shape) / _PICTURE
    data = []
    for closed in (True, False):
        shapes = np.array([r.shape for r in regions if (r.shape is r.outline) == closed], object)
        plain = shapely.simplify(shapes, detail / 2, preserve_topology=False)
        gone = shapely.is_empty(plain)
        plain[gone] = shapely.envelope(shapes[gone])
        paths = Sheet(survey.shape, Record()).paths(plain, up=False)
        data.append("".join(path_data(path, closed=closed) for path in paths))
    return data[0], data[1]


def _spaced(regions: list[Region], gap: float) -> list[Region]:
    """Those whose numbers do not run into that of an earlier one."""
    kept: list[Region] = []
    for region in regions:
        if all(
            abs(r.row - region.row) > gap / 1.6 or abs(r.column - region.column) > gap for r in kept
        ):
            kept.append(region)
    return kept


def _scale_bar(sheet: Sheet) -> dict[str, Any]:
    """A round length of up to a quarter of the width."""
    most = sheet.extent[0] / 4
    power = 10.0 ** math.floor(math.log10(most))
    length = max(step * power for step in (1, 2, 5) if step == 1 or step * power <= most)
    units = {"m": 1000, "cm": 10} if sheet.unit == "mm" else {}
    unit, factor = next((u for u in units.items() if length >= u[1]), (sheet.unit, 1))
    return {"share": length / sheet.extent[0], "text": f"{length / factor:g} {unit}"}


def figure(value: float) -> str:
    """At least three significant digits, in groups that no country takes for decimals."""
    decimals = max(2 - math.floor(math.log10(value)), 0) if value > 0 else 0
    return f"{value:,.{decimals}f}".replace(",", "\N{NARROW NO-BREAK SPACE}")
