"""The forms that an image comes in, and how to read a window of any of them."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeGuard

import numpy as np

from napari_mural.errors import MuralError

if TYPE_CHECKING:
    import dask.array as da

ImageLike: TypeAlias = Any
"""A NumPy, dask or zarr array, or a napari layer."""
Window: TypeAlias = tuple[slice, slice]
"""Rows and columns, each with a start and a stop inside the image."""

_SCAN = "mural-scan-"


class Pixels(Protocol):
    """An array that can be sliced by a window without reading the rest."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype: ...
    def __getitem__(self, key: Any, /) -> Any: ...


def is_dask(array: object) -> TypeGuard[da.Array]:
    # Importing dask takes longer than drawing a small picture.
    return "dask.array" in sys.modules and hasattr(array, "__dask_graph__")


def is_computed(image: object) -> bool:
    """Whether the pixels have to be made, and not only read."""
    return is_dask(image) or hasattr(image, "tile")


def is_layer(image: object) -> bool:
    return hasattr(image, "as_layer_data_tuple")


def is_labels(image: object) -> bool:
    """Whether it is a Labels layer."""
    return hasattr(image, "selected_label")


def lazy_scan(pixels: Pixels, token: str, chunk: int = 1024) -> da.Array:
    """A dask view of a file's pixels, through which stages still read just the windows they need.

    `token` must change whenever the pixels do.
    """
    import dask.array as da

    chunks = (chunk, chunk, *pixels.shape[2:])
    meta = np.empty((0,) * len(chunks), pixels.dtype)
    return da.from_array(pixels, chunks, name=_SCAN + token, fancy=False, meta=meta)


def pixels_of(image: ImageLike) -> Pixels:
    """The full-resolution pixels of an array or layer, with nothing computed.

    An array that shows previews in the viewer offers its true pixels as `exact`.
    """
    if is_layer(image):
        if not hasattr(image, "level_shapes"):
            raise MuralError(f"{image.name!r} is a {type(image).__name__} layer: choose an image.")
        image = image.data[0] if image.multiscale else image.data
    image = getattr(image, "exact", image)
    if not (hasattr(image, "shape") and hasattr(image, "dtype")):
        raise MuralError(
            f"Expected an image array or layer, not {type(image).__name__}: "
            "open files with napari_mural.imread."
        )
    if is_dask(image) and image.name.startswith(_SCAN):
        return image.dask.get(f"original-{image.name}", image)
    return image


def read(pixels: Pixels, window: Window) -> np.ndarray:
    return np.asarray(pixels[window])


def whole(shape: tuple[int, ...]) -> Window:
    return np.s_[0 : shape[0], 0 : shape[1]]


def extent(window: Window) -> tuple[int, int]:
    return window[0].stop - window[0].start, window[1].stop - window[1].start


def corner(window: Window) -> tuple[int, int]:
    return window[0].start, window[1].start


def tiles_under(window: Window, shape: tuple[int, ...], side: int) -> Iterator[Window]:
    """The squares that a window touches, row by row, of a grid anchored at the image's origin."""
    if min(extent(window)) <= 0:
        return
    tops, lefts = (
        range(span.start // side * side, min(span.stop, size), side)
        for span, size in zip(window, shape, strict=False)
    )
    for top in tops:
        for left in lefts:
            yield slice(top, min(top + side, shape[0])), slice(left, min(left + side, shape[1]))


def windows(shape: tuple[int, ...], side: int) -> Iterator[Window]:
    return tiles_under(whole(shape), shape, side)


def grow(window: Window, halo: int, shape: tuple[int, ...], stride: int = 1) -> Window:
    """`window` with a halo, widened to multiples of `stride` and clipped to the image."""
    rows, columns = (
        slice(
            max((span.start - halo) // stride * stride, 0),
            min(-(-(span.stop + halo) // stride) * stride, size),
        )
        for span, size in zip(window, shape, strict=False)
    )
    return rows, columns


def within(inner: Window, outer: Window) -> Window:
    """Where `inner` lies in an array that holds `outer`."""
    rows, columns = (
        slice(a.start - b.start, a.stop - b.start) for a, b in zip(inner, outer, strict=True)
    )
    return rows, columns


def overlap(first: Window, second: Window) -> Window:
    """What two windows that meet have in common."""
    rows, columns = (
        slice(max(a.start, b.start), min(a.stop, b.stop))
        for a, b in zip(first, second, strict=True)
    )
    return rows, columns


def paste(canvas: np.ndarray, window: Window, tile: np.ndarray, place: Window) -> None:
    """Copy to `canvas`, which holds `window`, its share of `tile`, which holds `place`."""
    shared = overlap(place, window)
    canvas[within(shared, window)] = tile[within(shared, place)]


def window_of(key: Any, shape: tuple[int, ...]) -> Window | None:
    """The window that an index picks, or None if it picks anything but a plain window."""
    spans = key if isinstance(key, tuple) else ()
    if len(spans) < 2 or not all(isinstance(span, slice) for span in spans):
        return None
    rows, columns, *channels = (range(size)[span] for span, size in zip(spans, shape, strict=False))
    if rows.step != 1 or columns.step != 1 or channels not in ([], [range(shape[-1])]):
        return None
    return np.s_[rows.start : rows.start + len(rows), columns.start : columns.start + len(columns)]
