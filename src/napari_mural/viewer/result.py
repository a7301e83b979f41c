"""A planned result as an array that computes each tile once, when it is first needed."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from math import prod
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from napari_mural.io.pyramid import halve, window_at, window_under
from napari_mural.pixels import (
    Window,
    corner,
    extent,
    paste,
    read,
    tiles_under,
    whole,
)
from napari_mural.stages.base import Plan, Stage
from napari_mural.viewer import pyramid
from napari_mural.viewer.cache import FINISHED, HALFWAY, LiveFolder
from napari_mural.viewer.source import Source

ORDINARY_PIXELS = 64_000_000
"""Up to this size an image is computed whole without being asked, and never previewed."""
_PINNED_BYTES = 32 * 2**10

_alive: WeakValueDictionary[Hashable, Result] = WeakValueDictionary()


def plan_result(stage: Stage, source: Source) -> Result:
    """Settle what `stage` makes of `source`. This reads a sample, and hashes the weights."""
    result = Result(stage.plan(source), source, stage)
    return _alive.setdefault(result.token, result)


class Result:
    """Indexing gives true pixels, and waits for them. `paint` gives what is there now."""

    def __init__(
        self,
        plan: Plan,
        source: Source,
        stage: Stage | None = None,
        halve: Callable[[np.ndarray], np.ndarray] = halve,
    ) -> None:
        self.plan, self.source, self.stage, self._halve = plan, source, stage, halve
        self.record = plan.record
        self.shape, self.dtype = plan.tiles.shape, plan.tiles.dtype
        self.tile_count = prod(-(-size // plan.tiles.side) for size in self.shape[:2])
        self.levels = pyramid.level_count(self.shape)
        self.ordinary = prod(self.shape[:2]) <= ORDINARY_PIXELS
        self._steps = [step.model_dump_json() for step in plan.record.steps]
        self.token = (*source.token, *self._steps)
        self.version = 0
        """Rises whenever there is more to show."""
        self.error: str | None = None
        self.previews: dict[int, Result] = {}
        self.kept: set[tuple[int, int]] = set()
        """The corners of the tiles that count towards the whole."""
        self.folder: LiveFolder | None = None
        self._pinned: dict[Hashable, np.ndarray] = {}
        self._locks: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        self._lock = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process gets the recipe, not this one's tiles.
        return Result, (self.plan, replace(self.source, levels=(), previewed=None))

    def __getitem__(self, window: Window) -> np.ndarray:
        return self.read(window)

    def read(self, window: Window, level: int = 0) -> np.ndarray:
        pixels = np.empty((*extent(window), *self.shape[2:]), self.dtype)
        self._paste(pixels, window, level, self.fetch)
        return pixels

    def paint(self, canvas: np.ndarray, window: Window, level: int) -> None:
        """Put on `canvas` the tiles that are at hand, over those of the preview."""
        if preview := self.previews.get(level):
            preview.paint(canvas, window, 0)
        self._paste(canvas, window, level, self.peek)

    def tiles(self, window: Window | None = None) -> Iterator[Window]:
        window = window or whole(self.shape)
        return tiles_under(window, self.shape, self.plan.tiles.side)

    def missing(self, window: Window, level: int = 0) -> list[Window]:
        return [tile for tile in self.tiles(window) if self.peek(tile, level) is None]

    def is_finished(self, window: Window) -> bool:
        return all(corner(tile) in self.kept for tile in self.missing(window))

    def peek(self, tile: Window, level: int = 0) -> np.ndarray | None:
        place = (level, *corner(tile))
        pinned = self._pinned.get(place)
        return FINISHED.get((*self.token, place)) if pinned is None else pinned

    def fetch(self, tile: Window, level: int = 0) -> np.ndarray:
        """One of `tiles()`, reduced to `level`."""
        start = corner(tile)
        with self._only_one(start):
            found = self.peek(tile, level)
            if found is not None:
                return found
            pixels = self.peek(tile)
            if pixels is None:
                on_disk = self.folder and start in self.kept
                pixels = self.folder.get(tile) if self.folder and on_disk else self._compute(tile)
            reductions = self._reduce(pixels)
            for each, reduced in enumerate(reductions):
                FINISHED.put((*self.token, (each, *start)), reduced)
            if self.ordinary:
                self.kept.add(start)
            self.version += 1
            return reductions[level]

    def keep(self, tile: Window) -> None:
        """Make a tile count towards the whole. Those of a large wall go to disk."""
        start, pixels = corner(tile), self.fetch(tile)
        if not self.ordinary:
            with self._only_one("folder"):
                self.folder = self.folder or LiveFolder(self, self.plan.tiles.side)
            self.folder.put(tile, pixels)
            # A view of the whole wall must not have to read all of it again.
            for level, reduced in enumerate(self._reduce(pixels)):
                if reduced.nbytes <= _PINNED_BYTES:
                    self._pinned[(level, *start)] = reduced
        self.kept.add(start)
        self.version += 1

    def preview(self, level: int) -> Result:
        """The same stage run on a level of the source's pyramid: quick, and not the true result."""
        assert self.stage is not None
        with self._only_one(("preview", level)):
            if level not in self.previews:
                scale = max(round(4 * (self.record.scale or 1) / 2**level) / 4, 1)
                stage = self.stage.model_copy(update={"scale": scale})
                preview = plan_result(stage, self.source.preview(level))
                preview.levels = 1
                self.previews[level] = preview
        return self.previews[level]

    def _only_one(self, key: Hashable) -> Any:
        with self._lock:
            return self._locks.setdefault(key, Lock())

    def _reduce(self, pixels: np.ndarray) -> list[np.ndarray]:
        reductions = [pixels]
        while len(reductions) < self.levels:
            reductions.append(self._halve(reductions[-1]))
        return reductions

    def _paste(
        self,
        canvas: np.ndarray,
        window: Window,
        level: int,
        get: Callable[[Window, int], np.ndarray | None],
    ) -> None:
        for tile in self.tiles(window_under(window, level)):
            pixels = get(tile, level)
            if pixels is not None:
                place = window_at(tile, level)
                paste(canvas, window, pixels, place)

    def _compute(self, tile: Window) -> np.ndarray:
        tiles = self.plan.tiles
        pixels = self._before(0, tile)
        if tiles.finish:
            pixels = tiles.finish(pixels, read(tiles.source, tile))
        # A view would keep its halo alive, or change along with the source.
        return pixels.copy()

    def _before(self, left: int, window: Window) -> np.ndarray:
        """The pixels at `window` when the last `left` operations are still to come."""
        tiles = self.plan.tiles
        if left == len(tiles.operations):
            return read(tiles.source, window)
        # Each operation but the first, which only converts the input, is one recorded step.
        steps = len(self._steps) - len(self.source.record.steps)
        reusable = 0 < left < steps == len(tiles.operations) - 1
        place = (corner(window), extent(window))
        key = (*self.source.token, *self._steps[:-left], place)
        if reusable and (found := HALFWAY.get(key)) is not None:
            return found
        one = replace(tiles, operations=(tiles.operations[-left - 1],), finish=None)
        pixels = one.tile(window, self._before(left + 1, one.reach(window)))
        if reusable:
            HALFWAY.put(key, pixels)
        return pixels
