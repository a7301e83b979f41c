"""Find and measure the regions of a mask. A region that crosses tiles counts once."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import numpy as np
import shapely

from napari_mural.io import Progress
from napari_mural.metrics.sweep import Tile, sweep
from napari_mural.pixels import Pixels
from napari_mural.survey.centrelines import find_centrelines, join_lines
from napari_mural.survey.kinds import find_cracks, halo_for
from napari_mural.survey.outlines import inner_pixels, join_outlines, outline_pieces, pixel_counts

LOSS, CRACK = "loss", "crack"
Status = Literal["proposed", "confirmed", "rejected"]
STATUSES: tuple[Status, ...] = get_args(Status)


@dataclass(frozen=True, slots=True)
class Region:
    """One patch or line of damage. All is in pixels; x, y run from the image's top left corner."""

    id: int
    kind: str
    status: Status
    found_as: str
    """The kind that the survey gave it, before any decision."""
    area: float
    length: float
    """Along a crack and all its branches; else the long side of the tightest rectangle."""
    width: float
    row: int
    column: int
    """With `row`, one of the region's own pixels."""
    outline: shapely.Polygon
    centreline: shapely.MultiLineString | None

    @property
    def shape(self) -> shapely.Geometry:
        """What a map shows: a crack's centreline, and otherwise the outline."""
        return self.centreline if self.kind == CRACK and self.centreline else self.outline


@dataclass(frozen=True)
class _Layer:
    """The part of one kind that one tile holds."""

    outlines: tuple[np.ndarray, np.ndarray]
    lines: np.ndarray


def find_regions(
    masks: Mapping[str | None, Pixels],
    crack_width: float,
    min_area: float,
    progress: Progress | None = None,
) -> list[Region]:
    """The regions of boolean masks, by class. The one with no name holds losses and cracks."""
    trace = partial(_trace, list(masks), crack_width)
    halo = halo_for(crack_width)
    tiles = list(sweep(trace, list(masks.values()), halo=halo, progress=progress))
    regions: list[Region] = []
    for kind in list(tiles[0]):
        layers = [tile.pop(kind) for tile in tiles]
        outlines = join_outlines([layer.outlines for layer in layers])
        lines = join_lines(np.concatenate([layer.lines for layer in layers]))
        kept = pixel_counts(outlines) >= min_area
        regions += _measure(kind, outlines[kept], _gather(lines, outlines)[kept], len(regions) + 1)
    return regions


def _trace(names: list[str | None], crack_width: float, tile: Tile) -> dict[str, _Layer]:
    masks: dict[str, np.ndarray] = {}
    for name, mask in zip(names, tile.planes, strict=True):
        if name is None:
            cracks = find_cracks(mask, crack_width) if mask.any() else mask
            masks |= {LOSS: mask & ~cracks, CRACK: cracks}
        else:
            masks[name] = mask | masks.get(name, False)
    return {
        kind: _Layer(
            outline_pieces(mask, tile),
            find_centrelines(mask, tile, to_tips=True).lines()
            if kind == CRACK and mask.any()
            else np.empty(0, object),
        )
        for kind, mask in masks.items()
    }


def _gather(lines: np.ndarray, outlines: np.ndarray) -> np.ndarray:
    """For each outline, all the lines that run in it, or None."""
    gathered = np.full(len(outlines), None)
    lines = shapely.force_2d(lines[shapely.length(lines) > 0])
    if len(lines):
        middles = shapely.line_interpolate_point(lines, 0.5, normalized=True)
        owners = np.full(len(lines), -1)
        inside, found = shapely.STRtree(middles).query(outlines, "intersects")
        owners[found] = inside
        # Smoothing can lift a line off a thin crack at a sharp bend.
        lost = np.flatnonzero(owners < 0)
        owners[lost] = shapely.STRtree(outlines).nearest(middles[lost])
        order = np.argsort(owners, kind="stable")
        shapely.multilinestrings(lines[order], indices=owners[order], out=gathered)
    return gathered


def _measure(kind: str, outlines: np.ndarray, lines: np.ndarray, first_id: int) -> list[Region]:
    areas = pixel_counts(outlines)
    corners = shapely.get_coordinates(shapely.oriented_envelope(outlines)).reshape(-1, 5, 2)
    widths, lengths = np.sort(np.linalg.norm(np.diff(corners[:, :3], axis=1), axis=2), axis=1).T
    linear = ~shapely.is_missing(lines)
    lengths[linear] = shapely.length(lines[linear])
    widths[linear] = areas[linear] / lengths[linear]
    figures = (column.tolist() for column in (areas, lengths, widths, *inner_pixels(outlines)))
    return [
        Region(id, kind, "proposed", kind, *values)
        for id, values in enumerate(zip(*figures, outlines, lines, strict=True), first_id)
    ]
