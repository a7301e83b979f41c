"""One pass over images of any size, in which each block is read, or computed, only once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from napari_mural.io.threads import WORKERS, Progress, thread_pool
from napari_mural.pixels import Pixels, Window, read, windows, within

Item = TypeVar("Item")
Result = TypeVar("Result")

SIDE = 2048
"""A multiple of every stage's tile, so that no tile of a lazy result is asked for twice."""
_AHEAD = min(WORKERS, 4)


@dataclass(frozen=True)
class Tile:
    """The pixels of each image at `reach`, which is `window` with a halo."""

    planes: np.ndarray
    window: Window
    reach: Window

    @property
    def core(self) -> Window:
        """Where `window` lies in a plane."""
        return within(self.window, self.reach)


def sweep(
    function: Callable[[Tile], Result],
    images: Sequence[Pixels],
    *,
    halo: int = 0,
    progress: Progress | None = None,
) -> Iterator[Result]:
    """Apply `function` to tiles whose windows cover the 2-D `images` exactly, row by row."""
    side = SIDE * max(-(-2 * halo // SIDE), 1)
    blocks = list(windows(images[0].shape, side))

    def load(block: Window) -> tuple[Window, np.ndarray]:
        return block, np.stack([read(image, block) for image in images])

    with thread_pool() as pool:
        tiles = _with_halos(_in_order(pool, load, blocks), images[0].shape, halo)
        for done, result in enumerate(_in_order(pool, function, tiles), 1):
            if progress:
                progress(done, len(blocks))
            yield result


def _in_order(
    pool: ThreadPoolExecutor, function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """`pool.map` that runs only a few items ahead, so that memory stays flat."""
    waiting: deque[Future[Result]] = deque()
    for item in items:
        waiting.append(pool.submit(function, item))
        if len(waiting) > _AHEAD:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _with_halos(
    blocks: Iterable[tuple[Window, np.ndarray]], shape: tuple[int, ...], halo: int
) -> Iterator[Tile]:
    """Windows lie one halo up and left of the blocks, so context comes from blocks already read.

    Asking a lazy result for a block's surroundings instead would compute it nine times.
    """
    above: dict[int, np.ndarray] = {}
    beside = np.empty(0)
    for block, planes in blocks:
        rows, columns = block
        if halo:
            if rows.start:
                planes = np.concatenate([above[columns.start], planes], axis=1)
            above[columns.start] = planes[:, -2 * halo :].copy()
            if columns.start:
                planes = np.concatenate([beside, planes], axis=2)
            beside = planes[:, :, -2 * halo :]
        down, across = (
            slice(max(span.start - halo, 0), size if span.stop == size else span.stop - halo)
            for span, size in zip(block, shape, strict=False)
        )
        top, left = rows.stop - planes.shape[1], columns.stop - planes.shape[2]
        yield Tile(planes, (down, across), np.s_[top : rows.stop, left : columns.stop])
