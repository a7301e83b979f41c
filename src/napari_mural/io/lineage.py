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
    sources = list(_sources(image))
    if not (sources and all(isinstance(source, Level) for source in sources)):
        return None
    # Other graphs keep their names when the arrays or files behind them change.
    if is_dask(image) and not all("mural-" in name for name in image.dask.layers):
        return None
    recipe = image.name if is_dask(image) else _recipe(image)
    tokens = sorted(repr(source.__dask_tokenize__()) for source in sources)
    return sha256(repr((recipe, tokens, record.model_dump_json())).encode()).hexdigest()[:32]


def _recipe(image: Any) -> bytes:
    """What is done to the source, as bytes that are only ever hashed."""
    recipe = BytesIO()
    pickler = Pickler(recipe, protocol=5)
    # Without a memo, equal objects give equal bytes whether or not they are the same object.
    pickler.fast = True
    while hasattr(image, "source"):
        pickler.dump({name: part for name, part in vars(image).items() if name != "source"})
        image = image.source
    return recipe.getvalue()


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
