"""Compute a lazy image into a folder of tiles: on this machine's threads, or on a cluster."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np

from napari_mural.errors import MuralError
from napari_mural.io.blocks import TileFolder
from napari_mural.io.threads import Progress, for_each, share, thread_pool
from napari_mural.pixels import Window, is_dask, windows

if TYPE_CHECKING:
    import dask.array as da

_SIDE = 1024


def compute_tiles(image: Any, folder: Path, progress: Progress) -> TileFolder:
    """Add the tiles that `folder` lacks. `image` is a dask array or a plan's tiles."""
    client = _active_client()
    if client and not is_dask(image):
        image = image.to_dask()
    side = _square_chunk(image) if is_dask(image) else image.side
    tiles = TileFolder(folder, image.shape, image.dtype, side)
    everything = list(windows(image.shape, side))
    missing = [window for window in everything if not tiles.holds(window)]
    step = share(progress, len(everything) - len(missing), len(everything), len(everything))
    step(0, 1)
    if not is_dask(image):
        for_each(lambda window: tiles.put(window, image.tile(window)), missing, step)
    elif missing:
        graph, keys = _graph(image, tiles, missing)
        if client:
            _on_cluster(client, graph, keys, step)
        else:
            _on_threads(graph, keys, step)
    return tiles


def _active_client() -> Any:
    if "distributed" not in sys.modules:
        return None
    from distributed import default_client

    try:
        client = default_client()
    except ValueError:
        return None
    # A client that failed to connect stays the default, and would wait for ever.
    return client if client.status == "running" else None


def _square_chunk(array: da.Array) -> int:
    side = int(max(array.chunksize[:2]))
    return side if side in (_SIDE, 2 * _SIDE) else _SIDE


def _graph(array: da.Array, tiles: TileFolder, missing: list[Window]) -> tuple[Any, list[Any]]:
    """The array's own graph, and for each missing tile a task that stores it where it is made."""
    from dask.highlevelgraph import HighLevelGraph
    from dask.task_spec import Task, TaskRef

    array = array.rechunk((tiles.side, tiles.side, *array.shape[2:]))
    name = f"store-{uuid4().hex}"
    tasks: dict[Any, Task] = {}
    for window in missing:
        index = (*(span.start // tiles.side for span in window), *(0 for _ in array.shape[2:]))
        key = (name, *index)
        tasks[key] = Task(key, partial(_store, tiles, window), TaskRef((array.name, *index)))
    graph = HighLevelGraph.from_collections(name, tasks, [array])  # type: ignore[list-item]
    return graph.cull(set(tasks)), list(tasks)


def _store(tiles: TileFolder, window: Window, tile: Any) -> None:
    if not tiles.folder.is_dir():
        raise MuralError("it is in a folder that a worker cannot see. Write to a shared disk.")
    tiles.put(window, np.asarray(tile))


def _on_threads(graph: Any, keys: list[Any], progress: Progress) -> None:
    from dask.threaded import get

    waiting = set(keys)

    def after(key: Any, *_: Any) -> None:
        waiting.discard(key)
        progress(len(keys) - len(waiting), len(keys))

    with thread_pool() as pool:
        get(graph, keys, pool=pool, callbacks=[(None, None, None, after, None)])


def _on_cluster(client: Any, graph: Any, keys: list[Any], progress: Progress) -> None:
    from distributed import as_completed

    futures = client.get(graph, keys, sync=False)
    try:
        for done, future in enumerate(as_completed(futures), 1):
            if future.status != "finished":
                future.result()
            # Once released, a stored tile is not made again when its worker dies.
            future.release()
            progress(done, len(keys))
    finally:
        if client.status == "running":
            client.cancel(futures)
