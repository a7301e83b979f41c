"""The dask graph of a tiled computation."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import dask.array as da
import numpy as np
from dask.array.core import normalize_chunks
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, List, Task, TaskRef

from napari_mural.pixels import (
    Window,
    extent,
    is_dask,
    paste,
)

if TYPE_CHECKING:
    from napari_mural.tiling.engine import Tiled


@dataclass(frozen=True)
class _Outline:
    """Stands for a source whose pixels come from other tasks, so that its graph need not travel."""

    shape: tuple[int, ...]
    dtype: np.dtype
    holds_no_pixels = True

    def __getitem__(self, key: object) -> np.ndarray:
        raise TypeError("An outline holds no pixels")


def tile_graph(tiled: Tiled) -> da.Array:
    """One task a tile. It reads its own window of a store, or takes the blocks of a dask source."""
    source = tiled.source
    blocks: Any = None
    if is_dask(source):
        blocks = source.rechunk({2: -1}) if source.ndim == 3 else source
        edges = [np.cumsum((0, *sizes)) for sizes in blocks.chunks[:2]]
        tiled = replace(tiled, source=_Outline(source.shape, source.dtype))
    # Only a source that vouches for its token may share results: any other can be written to.
    identity = source if hasattr(source, "__dask_tokenize__") else uuid4()
    name = "mural-" + tokenize(identity, tiled.operations, tiled.side, tiled.finish)
    recipe = TaskRef(f"recipe-{name}")
    tasks: dict[Any, Any] = {recipe.key: DataNode(recipe.key, tiled)}
    for window in tiled.windows():
        key = (name, *(span.start // tiled.side for span in window), *(0 for _ in tiled.channels))
        if blocks is None:
            tasks[key] = Task(key, type(tiled).tile, recipe, window)
        else:
            tasks[key] = Task(
                key, _tile, recipe, window, *_cuts(blocks, edges, tiled.reach(window))
            )
    graph = HighLevelGraph.from_collections(name, tasks, [] if blocks is None else [blocks])
    chunks = normalize_chunks((tiled.side, tiled.side, *tiled.channels), tiled.shape)
    return da.Array(graph, name, chunks, meta=np.empty((0,) * len(chunks), tiled.dtype))


def _cuts(blocks: da.Array, edges: list[np.ndarray], reach: Window) -> tuple[list[Window], List]:
    """The place of each block that overlaps `reach`, and references to those blocks."""
    rows, columns = (
        range(np.searchsorted(edge, span.start, "right") - 1, np.searchsorted(edge, span.stop))
        for edge, span in zip(edges, reach, strict=True)
    )
    indices = list(product(rows, columns))
    places = [
        np.s_[edges[0][i] : edges[0][i + 1], edges[1][j] : edges[1][j + 1]] for i, j in indices
    ]
    channel = (0,) * (blocks.ndim - 2)
    return places, List(*(TaskRef((blocks.name, *index, *channel)) for index in indices))


def _tile(tiled: Tiled, window: Window, places: list[Window], blocks: list[Any]) -> np.ndarray:
    reach = tiled.reach(window)
    shape = (*extent(reach), *tiled.source.shape[2:])
    pixels = np.empty(shape, tiled.source.dtype)
    for place, block in zip(places, blocks, strict=True):
        paste(pixels, reach, block, place)
    return tiled.tile(window, pixels)
