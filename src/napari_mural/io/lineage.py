"""What a lazy image is made from: so that no output replaces it, and a job can be resumed."""

from collections.abc import Iterator
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from pickle import Pickler
from typing import Any

import numpy as np

from napari_mural.io.level import Level
from napari_mural.pixels import is_dask
from napari_mural.records import Record


def source_paths(image: Any) -> Iterator[Path]:
    """The files and zarr folders that computing `image` would read."""
    for source in _sources(image):
        if isinstance(source, Level):
            yield source.path
        elif isinstance(source, np.memmap) and source.filename:
            yield Path(source.filename)
        elif root := getattr(getattr(source, "store", None), "root", None):
            yield Path(root) / source.path


def job_key(image: Any, record: Record) -> str | None:
    """A hash of all that settles the pixels, or None if something could change unnoticed."""
    recipe = _recipe(image)
    if recipe is None:
        return None
    return sha256(repr((recipe, record.model_dump_json())).encode()).hexdigest()[:32]


def _recipe(image: Any) -> object:
    if isinstance(image, Level):
        return image.__dask_tokenize__()
    if is_dask(image):
        # Other graphs keep their names when the arrays or files behind them change.
        ours = all("mural-" in name for name in image.dask.layers)
        return image.name if ours and all(isinstance(s, Level) for s in _sources(image)) else None
    source = _recipe(image.source) if hasattr(image, "operations") else None
    if source is None:
        return None
    operations = BytesIO()
    pickler = Pickler(operations, protocol=5)
    # Without a memo, equal objects give equal bytes whether or not they are the same object.
    pickler.fast = True
    pickler.dump(vars(image) | {"source": source})
    return operations.getvalue()


def _sources(image: Any) -> Iterator[Any]:
    if is_dask(image):
        for layer in image.dask.layers.values():
            for task in layer.values() if layer.is_materialized() else ():
                held = getattr(task, "value", task)
                if hasattr(held, "shape") and hasattr(held, "dtype"):
                    yield from _sources(held)
    elif hasattr(image, "source"):
        # A tiled computation. In a graph, its source may stand for another layer's blocks.
        if not getattr(image.source, "holds_no_pixels", False):
            yield from _sources(image.source)
    else:
        yield image
