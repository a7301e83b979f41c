"""A drawing's strokes as smooth vector paths."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TextIO

import numpy as np
import shapely

from napari_mural.errors import MuralError
from napari_mural.io import Progress
from napari_mural.io.threads import silent
from napari_mural.metrics.forms import HALF, Plane, check_same_size, read_drawing
from napari_mural.metrics.sweep import Tile, sweep
from napari_mural.pixels import ImageLike, pixels_of
from napari_mural.records import Record, Step, record_of
from napari_mural.survey import svg
from napari_mural.survey.centrelines import find_centrelines, join_lines
from napari_mural.survey.files import check_free, write_files
from napari_mural.survey.masks import Shade, damaged_pixels
from napari_mural.survey.sheet import Sheet, spell
from napari_mural.survey.units import millimetres
from napari_mural.tones import to_drawing

_HALO = 96
_CONJECTURAL, _CONFIRMED = 1, 2
_LAYERS = ("strokes", "conjecture", "confirmed strokes", "confirmed conjecture")
_CORNER = np.cos(np.radians(60))
"""A line that turns more sharply than this at a vertex keeps a corner there."""


@dataclass(frozen=True, eq=False, repr=False)
class Strokes:
    """Lines from end or fork to end or fork. x, y are pixels from the image's top left corner."""

    lines: np.ndarray
    """Shapely LineStrings. A dot is a line of no length."""
    widths: np.ndarray
    conjectural: np.ndarray
    """Which lines cross damage."""
    confirmed: np.ndarray
    """Which lines a person drew."""
    shape: tuple[int, ...]
    record: Record
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Strokes: {len(self.lines):,} paths, {self.conjectural.sum():,} across damage>"

    def write(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """As .svg or .dxf, at true scale if the pixel size is known. Conjecture is dashed."""
        path = Path(path).expanduser()
        check_vector_output(path, overwrite=overwrite)
        writer = partial(_WRITERS[path.suffix.lower()], self)
        write_files({path: writer}, overwrite=overwrite, progress=silent)


def trace_strokes(
    drawing: ImageLike,
    *,
    damage: ImageLike | None = None,
    confirmed: ImageLike | None = None,
    pixel_size: str | float | None = None,
    damage_is: Shade | None = None,
    progress: Progress | None = None,
) -> Strokes:
    """Trace the middle of every stroke in a drawing of any size.

    The parts that cross the mask `damage` become lines of their own, and are marked conjectural.
    So do those on the white of `confirmed`, an 8-bit mask of what a person drew.
    `pixel_size` and `damage_is` are as for `survey_damage`.
    """
    record = record_of(drawing)
    size = record.pixel_size_mm if pixel_size is None else millimetres(pixel_size)
    planes = [read_drawing(drawing, strict=record.kind != "drawing")]
    if damage is not None:
        planes.append(damaged_pixels(damage, "The damage mask", damage_is))
        check_same_size(planes[0].shape, planes[1].shape, "The damage mask")
    marks = [_CONJECTURAL] * (damage is not None)
    if confirmed is not None:
        planes.append(Plane(pixels_of(confirmed), to_drawing))
        check_same_size(planes[0].shape, planes[-1].shape, "The mask of confirmed strokes")
        marks.append(_CONFIRMED)
    tiles = sweep(partial(_trace, marks), planes, halo=_HALO, progress=progress)
    groups = [join_lines(np.concatenate(lines)) for lines in zip(*tiles, strict=True)]
    lines = np.concatenate(groups)
    marked = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    vertices, owners = shapely.get_coordinates(lines, include_z=True, return_index=True)
    step = Step(stage="trace", parameters={"dashed_over_damage": damage is not None})
    return Strokes(
        shapely.force_2d(lines),
        np.bincount(owners, vertices[:, 2]) / np.bincount(owners),
        marked & _CONJECTURAL > 0,
        marked & _CONFIRMED > 0,
        planes[0].shape,
        record.model_copy(update={"pixel_size_mm": size, "steps": (*record.steps, step)}),
        tuple(note for plane in planes for note in plane.notes),
    )


def check_vector_output(path: Path, *, overwrite: bool) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise MuralError(f"{path}: it names no vector format. End it in .svg or .dxf.")
    check_free([path], overwrite=overwrite)


def _trace(marks: list[int], tile: Tile) -> list[np.ndarray]:
    """The lines with each sum of marks. Every plane after the drawing gives one of `marks`."""
    found = find_centrelines(tile.planes[0] < HALF, tile, to_tips=False)
    on_pixels = np.array(marks, int) @ (tile.planes[1:, *found.pixels.T] > 0)
    on_links = on_pixels[found.links[0]] & on_pixels[found.links[1]]
    return [found.lines(on_links == each) for each in range(len(_LAYERS))]


def _layers(strokes: Strokes) -> Iterator[tuple[str, bool, np.ndarray, np.ndarray]]:
    """Each layer's name, whether it is dashed, its lines, and their widths on the sheet."""
    size = Sheet(strokes.shape, strokes.record).size
    marked = _CONJECTURAL * strokes.conjectural + _CONFIRMED * strokes.confirmed
    for marks, name in enumerate(_LAYERS):
        chosen, dashed = marked == marks, bool(marks & _CONJECTURAL)
        if chosen.any() or not marks & _CONFIRMED:
            yield name, dashed, strokes.lines[chosen], strokes.widths[chosen] * size


def _write_svg(strokes: Strokes, file: TextIO) -> None:
    sheet = Sheet(strokes.shape, strokes.record)
    with svg.drawing(file, sheet):
        for name, dashed, lines, widths in _layers(strokes):
            with svg.layer(file, name.replace(" ", "-"), name, 'fill="none" stroke="#000"'):
                for data, width in zip(_curves(sheet, lines), widths.tolist(), strict=True):
                    dashes = f' stroke-dasharray="{width:.3g} {2.2 * width:.3g}"' if dashed else ""
                    file.write(f'<path stroke-width="{width:.3g}"{dashes} d="{data}"/>\n')


def _curves(sheet: Sheet, lines: np.ndarray) -> Iterator[str]:
    """Path data for each line: cubic Béziers through its vertices."""
    for batch in sheet.placed(lines, up=False):
        points, owners = shapely.get_coordinates(batch, return_index=True)
        steps = np.diff(points, axis=0) * (owners[1:] == owners[:-1])[:, None]
        lengths = np.linalg.norm(steps, axis=1, keepdims=True)
        headings = steps / lengths.clip(1e-12)
        # The shorter side says more about the direction at a vertex, as on a circle.
        tangents = headings[:-1] * lengths[1:] + headings[1:] * lengths[:-1]
        tangents /= np.linalg.norm(tangents, axis=1, keepdims=True).clip(1e-12)
        smooth = (headings[:-1] * headings[1:]).sum(axis=1, keepdims=True) > _CORNER
        leaving, arriving = steps / 3, steps / 3
        # A handle as long as a long side would bow it where it meets a tight bend.
        reach = np.minimum(lengths[1:], lengths[:-1])
        np.copyto(leaving[1:], tangents * np.minimum(lengths[1:] / 3, reach), where=smooth)
        np.copyto(arriving[:-1], tangents * np.minimum(lengths[:-1] / 3, reach), where=smooth)
        curves = np.hstack([points[:-1] + leaving, points[1:] - arriving, points[1:]])
        curves, start = curves.round(sheet.digits), 0
        for count in shapely.get_num_coordinates(batch).tolist():
            x, y = points[start]
            yield f"M{x:.10g} {y:.10g}C" + spell(" %.10g" * 6, curves[start : start + count - 1])
            start += count


def _write_dxf(strokes: Strokes, file: TextIO) -> None:
    from napari_mural.survey import dxf

    sheet = Sheet(strokes.shape, strokes.record)
    layers = list(_layers(strokes))
    dash = 3 * sheet.size * (float(np.median(strokes.widths)) if len(strokes.widths) else 1)
    with dxf.drawing(file, sheet, {layer[0]: "#000000" for layer in layers}, dash) as entities:
        for name, dashed, lines, widths in layers:
            for (points,), width in zip(sheet.paths(lines, up=True), widths.tolist(), strict=True):
                entities.line(name, points, dashed=dashed, width=width)


_WRITERS = {".svg": _write_svg, ".dxf": _write_dxf}
