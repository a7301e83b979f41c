"""The files that a survey hands over."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TextIO

from napari_mural.io import Progress
from napari_mural.io.threads import share, silent
from napari_mural.pixels import ImageLike
from napari_mural.survey import dxf, report, svg, tables
from napari_mural.survey.condition import Survey
from napari_mural.survey.files import check_free, write_files

NAMES = ("regions.csv", "regions.geojson", "map.svg", "map.dxf", "report.html")


def deliver(
    survey: Survey,
    folder: Path,
    background: ImageLike | None,
    title: str | None,
    overwrite: bool,
    progress: Progress | None,
) -> list[Path]:
    paths, progress = [folder.expanduser() / name for name in NAMES], progress or silent
    check_free(paths, overwrite=overwrite)
    picture, start = None, 0
    if background is not None:
        start = 50
        picture = report.picture_of(background, survey, share(progress, 0, start, 100))
    page = partial(report.write_report, picture=picture, title=title)
    writers: tuple[Callable[[Survey, TextIO], None], ...]
    writers = (tables.write_csv, tables.write_geojson, svg.write_map, dxf.write_map, page)
    write_files(
        {path: partial(write, survey) for path, write in zip(paths, writers, strict=True)},
        overwrite=overwrite,
        progress=share(progress, start, 100, 100),
    )
    return paths
