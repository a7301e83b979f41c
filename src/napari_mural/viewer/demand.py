"""Which tiles are wanted, and in what order: for a view, and for a whole image."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import dist, prod
from time import monotonic
from typing import Any

import numpy as np

from napari_mural.io.pyramid import window_at
from napari_mural.pixels import Window, corner, extent, whole
from napari_mural.viewer.result import Result
from napari_mural.viewer.workers import Job

_EXACT_VIEW = 16_000_000
"""A view of more pixels than this, on a large wall, gets a preview."""


def window_around(layer: Any, points: Any) -> Window:
    """The pixels of `layer` in the box around some rows and columns. It may be empty."""
    inside = np.add(points, 0.5)
    size = layer.level_shapes[0]
    low = np.clip(np.floor(inside.min(0) + 1e-6), 0, size)
    high = np.clip(np.ceil(inside.max(0) - 1e-6), 0, size)
    return slice(int(low[0]), int(high[0])), slice(int(low[1]), int(high[1]))


def visible_window(viewer: Any, layer: Any) -> Window:
    """The full-resolution pixels of `layer` that are on the canvas."""
    camera, displayed = viewer.scene.camera, list(viewer.dims.displayed)
    if len(displayed) != 2:
        return whole(tuple(layer.level_shapes[0]))
    half = np.array(viewer.canvas.viewbox_size(viewer.layers)) / camera.zoom / 2
    points = np.tile(np.array(viewer.dims.point, float), (4, 1))
    points[:, displayed] = camera.center[-2:] + half * list(product((-1, 1), repeat=2))
    return window_around(layer, [layer.world_to_data(point) for point in points])


@dataclass(frozen=True)
class View:
    """The part of a result that is on the screen, and the level at which it is shown."""

    result: Result
    window: Window
    level: int

    @property
    def too_wide(self) -> bool:
        """Whether the true pixels of this view would take too long to wait for."""
        large = prod(extent(self.window)) > _EXACT_VIEW
        return large and self.level > 0 and not self.result.ordinary

    def missing(self) -> list[Window]:
        return self.result.missing(self.window, self.level)

    def jobs(self) -> Iterator[tuple[float, Job]]:
        """What this view lacks, each with its distance from the centre."""
        result, level, missing = self.result, self.level, self.missing()
        too_wide = self.too_wide
        quick = [tile for tile in missing if not too_wide or corner(tile) in result.kept]
        for tile in quick:
            job = Job(result, corner(tile), partial(result.fetch, tile, level))
            yield _distance(tile, self.window), job
        if len(quick) == len(missing) or result.stage is None:
            return
        if level not in result.previews:
            yield 0, Job(result, level, partial(result.preview, level))
            return
        preview, window = result.previews[level], window_at(self.window, level)
        for tile in preview.missing(window):
            job = Job(result, (level, *corner(tile)), partial(preview.fetch, tile))
            yield _distance(tile, window) * 2**level, job


def _distance(first: Window, second: Window) -> float:
    return dist(*([span.start + span.stop for span in window] for window in (first, second)))


def centre_first(views: Sequence[View]) -> Iterator[Job]:
    ranked = sorted((pair for view in views for pair in view.jobs()), key=lambda pair: pair[0])
    for _, job in ranked:
        yield job


class Everything:
    """The job of computing every tile of a result."""

    def __init__(self, result: Result) -> None:
        self.result = result
        self.total = result.tile_count
        self._began, self._done_before = monotonic(), self.done

    @property
    def done(self) -> int:
        return len(self.result.kept)

    @property
    def seconds_left(self) -> float | None:
        made = self.done - self._done_before
        return (monotonic() - self._began) / made * (self.total - self.done) if made else None

    def jobs(self) -> Iterator[Job]:
        result = self.result
        for tile in result.tiles():
            if (start := corner(tile)) not in result.kept:
                yield Job(result, ("keep", start), partial(result.keep, tile))
