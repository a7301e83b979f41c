"""napari's reader and writer."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from napari.utils import cancelable_progress
from napari_builtins.io import napari_write_image

from napari_mural.errors import MuralError
from napari_mural.io import WRITE_SUFFIXES, Progress, imwrite, open_scan
from napari_mural.pixels import lazy_scan
from napari_mural.records import METADATA_KEY, Record, record_of
from napari_mural.viewer.layers import with_pixel_size

LayerData = tuple[Any, dict[str, Any], str]

_STORED_AS_THEY_ARE = (np.uint8, np.uint16, np.float32)


def get_reader(path: str | list[str]) -> Callable[[str], list[LayerData]] | None:
    # A list of files is a stack, which napari's own reader makes.
    return None if isinstance(path, list) else read_layers


def read_layers(path: str | Path) -> list[LayerData]:
    """An image file as one lazy layer, with its pyramid, its record and its pixel size."""
    path = Path(path)
    with _activity(f"Opening {path.name}") as progress:
        scan = open_scan(path, progress=progress)
    multiscale = len(scan.levels) > 1
    options = {
        "name": path.stem.removesuffix(".ome"),
        "rgb": True,
        "multiscale": multiscale,
        "contrast_limits": (0, np.iinfo(scan.levels[0].dtype).max),
        "projection_mode": "none",
        "cache": False,
        "metadata": {METADATA_KEY: scan.record.model_dump()},
    }
    if size := scan.record.pixel_size_mm:
        options |= {"scale": (size, size), "units": ("mm", "mm")}
    data = scan.levels if multiscale else lazy_scan(scan.levels[0], scan.token)
    return [(data, options, "image")]


def write_layer(path: str, data: Any, options: dict[str, Any]) -> list[str]:
    """Save the true pixels of an image layer at full resolution, with its record."""
    finest = data[0] if options.get("multiscale") else data
    stored = options.get("metadata", {}).get(METADATA_KEY)
    flat = len(finest.shape) == 2 + bool(options.get("rgb"))
    if not flat or not (stored or finest.dtype in _STORED_AS_THEY_ARE):
        # napari may offer this writer first for any image, so others' data must not suffer by it.
        return list(filter(None, [napari_write_image(path, data, options)]))
    record = Record.model_validate(stored) if stored else record_of(finest)
    record = with_pixel_size(record, options.get("scale", ()), options.get("units", ()))
    # napari's dialog has asked whether to replace the file, but only under the name as typed.
    named = path.lower().endswith(WRITE_SUFFIXES) or Path(path).suffix[1:].isalpha()
    path = path if named else f"{path}.png"
    try:
        with _activity(f"Saving {Path(path).name}") as progress:
            imwrite(path, finest, overwrite=named, progress=progress, record=record)
    except MuralError as error:
        # napari takes any ValueError to mean that there is no writer, and drops its message.
        raise OSError(str(error)) from None
    return [path]


@contextmanager
def _activity(description: str) -> Iterator[Progress]:
    """A bar with a Cancel button in napari's activity dock. Each update lets the window answer."""
    with cancelable_progress(desc=description, total=100) as bar:

        def progress(done: int, total: int) -> None:
            bar.update(100 * done // total - bar.n)
            if bar.is_canceled:
                raise CancelledError

        try:
            yield progress
        except CancelledError:
            # Not raised earlier, since a writer keeps its finished tiles only if nothing was wrong.
            raise MuralError(f"{description} was cancelled.") from None
