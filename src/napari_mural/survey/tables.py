"""regions.csv and regions.geojson: one entry for each region, rejected ones included."""

import csv
import json
from itertools import chain
from typing import TextIO

import shapely

from napari_mural.survey.condition import Survey


def write_csv(survey: Survey, file: TextIO) -> None:
    # Without the byte order mark, Excel reads Chinese names in the system's code page.
    file.write("\ufeff" * any(not kind.isascii() for kind in survey.kinds))
    writer = csv.DictWriter(file, survey.sheet.columns)
    writer.writeheader()
    writer.writerows(row | {"kind": as_text(row["kind"])} for row in survey.rows())


def as_text(name: str) -> str:
    """A name that no spreadsheet takes for a formula, even one that splits rows at semicolons."""
    return ";".join(
        f"'{part}" if part.lstrip(' "').startswith(tuple("=+-@＝＋－＠")) else part  # noqa: RUF001
        for part in name.split(";")
    )


def write_geojson(survey: Survey, file: TextIO) -> None:
    sheet = survey.sheet
    batches = sheet.placed([region.shape for region in survey.regions], up=True)
    shapes = chain.from_iterable(shapely.to_geojson(shapely.orient_polygons(b)) for b in batches)
    file.write(f'{{"type":"FeatureCollection","napari_mural":{sheet.provenance()},"features":[')
    for region, shape in zip(survey.regions, shapes, strict=True):
        file.write(
            f'{"," * (region.id > 1)}\n{{"type":"Feature","id":{region.id},'
            f'"properties":{json.dumps(sheet.row(region))},"geometry":{shape}}}'
        )
    file.write("\n]}\n")
