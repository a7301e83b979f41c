"""From strokes on a wall of any size to a few thousand examples for each class."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from napari_mural import tones
from napari_mural.errors import MuralError
from napari_mural.io import Progress
from napari_mural.models.taught import DAMAGE
from napari_mural.models.weights import Weights
from napari_mural.pixels import ImageLike, Window, pixels_of, read, within
from napari_mural.stages.resample import to_working
from napari_mural.tiling import Operation, Tiled

NO, YES = 1, 2
_ROWS = 1024
"""The most examples of each side, and of the wall around them."""


@dataclass(frozen=True)
class Mark:
    """The strokes of one class in one tile, thinned to a sample."""

    window: Window
    digest: bytes
    pixels: tuple[np.ndarray, ...]
    """Flat indices into the window: pixels painted NO, painted YES, and anywhere."""
    ranks: tuple[np.ndarray, ...]
    """For each of those, a random number. The lowest of all tiles are taken."""
    areas: tuple[int, int]


@dataclass(frozen=True)
class Examples:
    """Rows of `Features.at`."""

    no: np.ndarray
    yes: np.ndarray
    context: np.ndarray
    """Pixels taken at random from the tiles that hold strokes."""
    widths: list[int]
    """The channels of each deep level."""
    painted: float
    """How many working pixels the side with the fewer strokes covers."""
    token: Hashable
    """Equal for equal strokes."""


def marks_of(strokes: ImageLike, tiles: Tiled, name: str = DAMAGE) -> list[Mark]:
    labels = pixels_of(strokes)
    subject = "The strokes" if name == DAMAGE else f"The strokes of {name!r}"
    meanings = "1 for intact and 2 for damage" if name == DAMAGE else f"2 for {name}, 1 for not"
    if tuple(labels.shape) != tiles.shape:
        raise MuralError(
            f"{subject} have the shape {labels.shape}: give one label for each pixel of the "
            f"photograph, {tiles.shape}."
        )
    windows = list(tiles.windows())
    if hasattr(labels, "painted"):
        used = {tuple(span.start // tiles.side for span in each) for each in labels.painted()}
        windows = [w for w in windows if tuple(span.start // tiles.side for span in w) in used]
    marks = []
    for window in windows:
        tile = read(labels, window)
        if tile.dtype == bool and name != DAMAGE:
            tile = tile * np.uint8(YES)
        if tile.dtype.kind not in "uif" or not np.isin(tile[tile != 0], (NO, YES)).all():
            raise MuralError(f"{subject} hold other values: use 0 for unmarked, {meanings}.")
        if tile.any() and (mark := _mark(tile.astype(np.uint8), window, tiles)):
            marks.append(mark)
    if name != DAMAGE and not any(mark.areas[1] for mark in marks):
        raise MuralError(f"{subject} do not show it anywhere: paint {meanings}.")
    return marks


def _mark(labels: np.ndarray, window: Window, tiles: Tiled) -> Mark | None:
    solid = None
    if tones.may_be_transparent(tiles.source):
        solid = tones.opacity(read(tiles.source, window))
    if solid is not None and not (labels := labels * solid).any():
        return None
    pixels, ranks, areas = [], [], []
    for value in (NO, YES, 0):
        rng = np.random.default_rng([value, window[0].start, window[1].start])
        if value:
            _, strokes, stats, _ = cv2.connectedComponentsWithStats(
                (labels == value).view(np.uint8)
            )
            where = np.flatnonzero(labels == value)
            # A broad stroke must not crowd out a dab.
            rank = rng.random(len(where)) * np.sqrt(stats[strokes.flat[where], cv2.CC_STAT_AREA])
            areas.append(len(where))
        else:
            pool = np.arange(labels.size) if solid is None else np.flatnonzero(solid)
            where, rank = rng.choice(pool, _ROWS), rng.random(_ROWS) / len(pool)
        kept = np.argsort(rank)[:_ROWS]
        pixels.append(where[kept])
        ranks.append(rank[kept])
    digest = hashlib.sha256(repr(window).encode() + labels.tobytes()).digest()
    return Mark(window, digest, tuple(pixels), tuple(ranks), (areas[0], areas[1]))


class Sampler:
    """Describes marked pixels in the very tiles that the map is made of, and remembers them."""

    def __init__(self, tiles: Tiled, scale: float, base: Weights, device: str) -> None:
        self.tiles, self._scale, self._base, self._device = tiles, scale, base, device
        self._rows: dict[bytes, list[np.ndarray]] = {}
        self._widths: list[int] = []

    def examples(
        self, marks: Mapping[str, list[Mark]], progress: Progress | None
    ) -> dict[str, Examples]:
        """For each class that has strokes."""
        wanted = {mark.digest: mark for each in marks.values() for mark in each}
        if not wanted:
            raise MuralError("No stroke lies on the picture: paint 1 for intact, 2 for damage.")
        self._rows = {digest: rows for digest, rows in self._rows.items() if digest in wanted}
        due = [mark for digest, mark in wanted.items() if digest not in self._rows]
        for done, mark in enumerate(due):
            if progress:
                progress(done, len(due))
            self._rows[mark.digest] = self._describe(mark)
        if progress:
            progress(len(due), len(due))
        return {name: self._gather(each) for name, each in marks.items() if each}

    def _gather(self, marks: list[Mark]) -> Examples:
        groups = []
        for side in range(3):
            ranks = np.concatenate([mark.ranks[side] for mark in marks])
            limit = np.sort(ranks)[:_ROWS].max(initial=0)
            rows = [self._rows[mark.digest][side][mark.ranks[side] <= limit] for mark in marks]
            groups.append(np.concatenate(rows, dtype=np.float32))
        painted = np.sum([mark.areas for mark in marks], 0).min() / self._scale**2
        no, yes, context = groups
        token = tuple(mark.digest for mark in marks)
        return Examples(no, yes, context, self._widths, float(painted), token)

    def _describe(self, mark: Mark) -> list[np.ndarray]:
        from napari_mural.models.likeness import features_of

        prepare, detect = self.tiles.operations
        reach = replace(self.tiles, operations=(detect,)).reach(mark.window)
        rgb = replace(self.tiles, operations=(prepare,), finish=None).tile(reach)
        rows, columns = within(mark.window, reach)
        down, across = np.divmod(np.concatenate(mark.pixels), columns.stop - columns.start)
        places = (np.stack([down + rows.start, across + columns.start]) + 0.5) / self._scale
        found: list[np.ndarray] = []

        def look(tile: np.ndarray) -> np.ndarray:
            features = features_of(
                self._base, self._device, to_working(tile, self._scale), keep=True
            )
            self._widths = [level.shape[2] for level in features.levels]
            pixels = np.ravel_multi_index(tuple(places.astype(int)), features.logit.shape)
            described = features.at(pixels).astype(np.float16)
            found.extend(np.split(described, np.cumsum([len(each) for each in mark.pixels[:2]])))
            return tile

        Operation(look, stride=detect.stride)(rgb)
        return found
