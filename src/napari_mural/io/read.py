"""Open any image file as lazy, upright sRGB."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from napari_mural.errors import MuralError
from napari_mural.io.colour import InSrgb
from napari_mural.io.faults import naming, reading
from napari_mural.io.formats import open_stored
from napari_mural.io.formats.stored import Stored
from napari_mural.io.level import Level
from napari_mural.io.limits import (
    IN_MEMORY,
    byte_size,
    check_memory,
    check_plausible,
    check_size,
    files_of,
)
from napari_mural.io.pyramid import SIDE, Halved
from napari_mural.io.threads import WORKERS, Progress, silent
from napari_mural.pixels import Pixels, Window, lazy_scan, read, whole
from napari_mural.records import Record, remember

if TYPE_CHECKING:
    import dask.array as da

_OVERVIEW = 2048
"""The longest side of a level that a viewer can show whole."""
_AT_ONCE = 4 * 2**20
"""Up to this many bytes are decoded on opening in any format, so that faults show at once."""
_reopening = Lock()


@dataclass(frozen=True)
class Scan:
    levels: list[Level]
    """Finest first. Each is (height, width, 3), or 4 with alpha, and carries the record."""
    record: Record
    token: str
    """Changes whenever the file does."""


def imread(path: str | os.PathLike[str], *, progress: Progress | None = None) -> da.Array:
    """An image file as a lazy (height, width, 3) array, or 4 with alpha.

    It is upright and in sRGB, as uint8 or uint16. A large file with no random access is first
    converted into the cache, which `progress(done, total)` follows.
    """
    scan = open_scan(path, overview=False, progress=progress)
    return remember(lazy_scan(scan.levels[0], scan.token), scan.record)


def open_scan(
    path: str | os.PathLike[str], *, overview: bool = True, progress: Progress | None = None
) -> Scan:
    """An image file with its pyramid, and without dask.

    With `overview`, levels that the file lacks are added until one is small enough to show whole.
    """
    path = Path(path).expanduser().absolute()
    token, stored, levels = _open(path, overview, progress or silent)
    record = _record(path, stored)
    views = [
        Level(path, token, level, stored.orientation, partial(_reopen, path, token, depth))
        for depth, level in enumerate(levels)
    ]
    return Scan([remember(view, record) for view in views], record, token)


def read_record(path: str | os.PathLike[str]) -> Record:
    """A file's record, from its header alone."""
    path = Path(path).expanduser()
    with reading(path):
        return _record(path, open_stored(path))


def _record(path: Path, stored: Stored) -> Record:
    record = stored.note.record_for(stored.levels[0].shape) if stored.note else Record()
    # Names from old archives may hold bytes that are not text, which JSON cannot carry.
    name = os.fsencode(path.name).decode(errors="replace")
    size = stored.pixel_size_mm or record.pixel_size_mm
    return record.model_copy(update={"source": record.source or name, "pixel_size_mm": size})


def _open(path: Path, overview: bool, progress: Progress) -> tuple[str, Stored, list[Pixels]]:
    with reading(path):
        token, stored = file_token(path), open_stored(path)
        _check_limits(path, stored)
        stored = _with_gaps_transparent(stored)
        stamp = _stamp(path)
    levels: list[Pixels] = [
        _Guarded(path, stamp, InSrgb(level, stored.colour)) for level in stored.levels
    ]
    with naming(path):
        if byte_size(levels[0]) <= (_AT_ONCE if stored.random_access else IN_MEMORY):
            levels[0] = _in_memory(levels[0])
        elif not stored.random_access:
            from napari_mural.io.cache import cached_tiles

            levels[0] = _Guarded(path, None, cached_tiles(token, levels[0], progress))
        if overview and byte_size(levels[-1]) > IN_MEMORY:
            from napari_mural.io.cache import cached_coarser

            coarser = cached_coarser(token, levels[-1], _OVERVIEW, progress)
            levels += [_Guarded(path, None, level) for level in coarser]
        while overview and max(levels[-1].shape[:2]) > _OVERVIEW:
            levels.append(_in_memory(Halved(levels[-1])))
    return token, stored, levels


def _check_limits(path: Path, stored: Stored) -> None:
    for level in stored.levels:
        check_size(level.shape)
    finest = InSrgb(stored.levels[0], stored.colour)
    height, width = finest.shape[:2]
    if stored.random_access:
        check_plausible(path, finest.shape, stored.at_once)
        # Every thread unpacks a piece of its own.
        check_memory(WORKERS * stored.at_once)
    else:
        at_once = max(stored.at_once, 2 * byte_size(finest) // height * min(height, SIDE))
        check_plausible(path, finest.shape, max(height * width, at_once))
        check_memory(at_once)


def _in_memory(pixels: Pixels) -> np.ndarray:
    """In bands, since converting colours takes several times the room of the result."""
    result = np.empty(pixels.shape, pixels.dtype)
    rows = max(_AT_ONCE // result[0].nbytes, 1)
    for top in range(0, len(result), rows):
        window = (slice(top, min(top + rows, len(result))), whole(result.shape)[1])
        result[window] = read(pixels, window)
    return result


def _with_gaps_transparent(stored: Stored) -> Stored:
    """Float orthophotos hold NaN around the wall. A large one is probed at its corners."""
    finest = stored.levels[0]
    if finest.dtype.kind != "f" or stored.colour.alpha:
        return stored
    height, width = finest.shape[:2]
    if byte_size(finest) <= (4 * _AT_ONCE if stored.random_access else IN_MEMORY):
        finest = _in_memory(finest)
        stored, probes = replace(stored, levels=[finest, *stored.levels[1:]]), [whole(finest.shape)]
    else:
        corners = [(y, x) for y in (0, height - 1) for x in (0, width - 1) if stored.random_access]
        probes = [np.s_[y : y + 1, x : x + 1] for y, x in corners]
    if any(np.isnan(read(finest, window)).any() for window in probes):
        return replace(stored, colour=replace(stored.colour, alpha="nan"))
    return stored


@dataclass(frozen=True)
class _Guarded:
    """Pixels whose faults name their file, and which never mix two versions of it."""

    path: Path
    stamp: tuple[int, ...] | None
    """None for a copy, which does not change with the file."""
    pixels: Pixels

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape

    @property
    def dtype(self) -> np.dtype:
        return self.pixels.dtype

    def __getitem__(self, window: Window) -> np.ndarray:
        with reading(self.path):
            if self.stamp and _stamp(self.path) != self.stamp:
                raise _changed()
            return read(self.pixels, window)


def _changed() -> MuralError:
    return MuralError("it has changed since it was opened. Open it again.")


def _stamp(path: Path) -> tuple[int, ...]:
    """What shows that a file was written to. A folder's own times change for other reasons too."""
    status = path.stat()
    return (status.st_ino,) if path.is_dir() else (status.st_size, status.st_mtime_ns)


def file_token(path: Path) -> str:
    """Changes whenever the file or zarr folder does."""
    digest = sha256(os.fsencode(path.resolve()))
    for file in files_of(path):
        status = file.stat()
        # Copying tools restore the time of modification, but not the time of change.
        digest.update(
            repr((file.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode()
        )
    return digest.hexdigest()[:32]


def _reopen(path: Path, token: str, depth: int) -> Pixels:
    with _reopening:
        return _levels_in_this_process(path, token, depth > 0)[depth]


@lru_cache(2)
def _levels_in_this_process(path: Path, token: str, overview: bool) -> list[Pixels]:
    if not path.exists():
        raise MuralError(
            f"{path}: a worker cannot see it. Keep it on a disk that all workers share."
        )
    found, _, levels = _open(path, overview, silent)
    with naming(path):
        if found != token:
            raise _changed()
    return levels
