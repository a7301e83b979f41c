"""Stream an image to a file that appears only when it is whole."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from napari_mural.errors import MuralError
from napari_mural.io.compute import compute_tiles
from napari_mural.io.faults import reading, writing
from napari_mural.io.formats import (
    PYRAMID_SUFFIXES,
    is_zarr,
    open_stored,
    write_suffix,
    writer_for,
)
from napari_mural.io.limits import byte_size, check_disk, check_size
from napari_mural.io.lineage import job_key, source_paths
from napari_mural.io.names import as_compared
from napari_mural.io.note import Note
from napari_mural.io.pyramid import SIDE, coarser_folders, fill_coarser
from napari_mural.io.read import read_record
from napari_mural.io.threads import Progress, share, silent
from napari_mural.pixels import ImageLike, Pixels, Window, is_computed, is_layer, pixels_of, read
from napari_mural.records import Record, record_of
from napari_mural.tones import to_depth

_STEPS = 1000


def imwrite(
    path: str | os.PathLike[str],
    image: ImageLike,
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
    record: Record | None = None,
) -> None:
    """Write an array, a layer or a plan's tiles, in bounded memory.

    The suffix gives the format: .png, .tif, .jpg, or .ome.tif and .ome.zarr with a pyramid.
    The image's record, or `record`, goes inside the file. An existing file is replaced only with
    `overwrite`, and never if the image is made from it. `progress(done, total)` may raise to
    cancel; the same call then carries on from the finished tiles. With an active
    `distributed.Client`, its workers compute and store the tiles.
    """
    from napari_mural.io.workspace import workspace

    # A link is written through, as by any other program.
    path, progress = Path(path).expanduser().resolve(), progress or silent
    pixels, record = pixels_of(image), record or record_of(image)
    inputs = list(source_paths(pixels))
    if is_layer(image) and image.source.path:
        inputs.append(Path(image.source.path))
    with writing(path):
        suffix = write_suffix(path)
        _check_form(pixels, suffix)
        _check_not_original(path, record)
        check_output(path, overwrite=overwrite, inputs=inputs)
        note = Note(size=pixels.shape[:2], record=record, job=job_key(pixels, record))
        with workspace(path, note.job) as space:
            check_disk(space.folder, byte_size(pixels), "Free some space, or choose another disk.")
            computed = 0
            if is_computed(pixels):
                computed = _STEPS * 9 // 10
                pixels = compute_tiles(pixels, space.tiles, share(progress, 0, computed, _STEPS))
            finest = _Storable(pixels)
            coarser = (
                coarser_folders(space.scratch, finest, SIDE) if suffix in PYRAMID_SUFFIXES else []
            )
            halved = computed + (_STEPS - computed) // 3 * bool(coarser)
            fill_coarser(finest, coarser, share(progress, computed, halved, _STEPS))
            encoding = share(progress, halved, _STEPS, _STEPS)
            writer_for(suffix)(space.draft, [finest, *coarser], note, encoding)
            progress(_STEPS, _STEPS)
            check_output(path, overwrite=overwrite)
            space.publish()


def check_output(path: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse a name that `imwrite` would refuse, before any work is spent on it."""
    with writing(path):
        write_suffix(path)
        check_not_input(path, inputs)
        if path.is_dir() and not (write_suffix(path).endswith(".zarr") and _replaceable(path)):
            raise MuralError("it is a folder, which would be lost. Choose another name.")
        if path.exists() and not overwrite:
            raise MuralError(
                "it already exists. Choose another name, or replace it with --overwrite "
                "(overwrite=True in Python)."
            )


def check_not_input(path: Path, inputs: Iterable[Path]) -> None:
    if any(_holds(source, path) or _holds(path, source) for source in inputs):
        raise MuralError(f"{path}: it is an input, which is never replaced. Choose another name.")


def is_up_to_date(path: Path, image: ImageLike, record: Record) -> bool:
    """Whether `path` was written from this very input, with these parameters and weights."""
    with suppress(MuralError), reading(path):
        note, job = open_stored(path).note, job_key(pixels_of(image), record)
        return note is not None and job is not None and note.job == job
    return False


def _holds(outer: Path, inner: Path) -> bool:
    """Whether `inner` is `outer` or lies in it, under any spelling or link."""
    places = (inner.resolve(), *inner.resolve().parents)
    return outer.exists() and any(place.exists() and place.samefile(outer) for place in places)


def _replaceable(folder: Path) -> bool:
    return is_zarr(folder) or not any(folder.iterdir())


def _check_not_original(path: Path, record: Record) -> None:
    """A result in memory no longer points to its file, but its record names it."""
    if (
        record.steps
        and as_compared(record.source or "") == as_compared(path.name)
        and path.is_file()
    ):
        with suppress(MuralError):
            if read_record(path).steps:
                return
        raise MuralError("it is the original of this result. Choose another name.")


def _check_form(pixels: Pixels, suffix: str) -> None:
    shape = pixels.shape
    if len(shape) not in (2, 3) or shape[2:] > (4,) or 0 in shape:
        raise MuralError(
            f"it cannot hold the shape {shape}. Give (height, width), or up to 4 channels last."
        )
    if pixels.dtype.kind not in "buif":
        raise MuralError(f"it cannot hold {pixels.dtype} values. Give integers or floats.")
    check_size(shape)
    if suffix in (".jpg", ".jpeg") and max(shape[:2]) > 65500:
        raise MuralError("it is too large for JPEG, which ends at 65,500 pixels. Use .ome.tif.")


@dataclass(frozen=True)
class _Storable:
    """Pixels as uint8, uint16 or float32, with no axis for a single channel."""

    pixels: Pixels

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape[: 2 if self.pixels.shape[2:] == (1,) else 3]

    @property
    def dtype(self) -> np.dtype:
        given = self.pixels.dtype
        return np.dtype("f4" if given.kind == "f" else "u2" if given.str[1:] == "u2" else "u1")

    def __getitem__(self, window: Window) -> Any:
        tile = read(self.pixels, window)
        tile = tile.reshape(*tile.shape[:2], *self.shape[2:])
        if self.dtype.kind == "f":
            return tile.astype(self.dtype, copy=False)
        return to_depth(tile, self.dtype)
