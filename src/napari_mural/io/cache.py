"""Large files with no random access or no pyramid, converted once into tiles."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from napari_mural.errors import MuralError
from napari_mural.io.blocks import TileFolder
from napari_mural.io.faults import disk_faults
from napari_mural.io.limits import byte_size, check_disk, gigabytes
from napari_mural.io.pyramid import SIDE, coarser_folders, fill_coarser
from napari_mural.io.threads import Progress, for_each, silent
from napari_mural.pixels import Pixels, read, windows

FOLDER_VARIABLE = "NAPARI_MURAL_CACHE"
LIMIT_VARIABLE = "NAPARI_MURAL_CACHE_GB"
_FINISHED = "finished"


def cache_root() -> Path:
    root = os.environ.get(FOLDER_VARIABLE) or user_cache_path("napari-mural", appauthor=False)
    return Path(root).absolute()


def cache_folder() -> Path:
    # The number is the version of the layout.
    return cache_root() / "tiles-1"


def cache_limit() -> int:
    text = os.environ.get(LIMIT_VARIABLE) or "50"
    try:
        return int(float(text) * 1e9)
    except (ValueError, OverflowError):
        raise MuralError(f"{LIMIT_VARIABLE}={text!r}: give gigabytes, such as 50.") from None


def cache_size() -> int:
    return sum(_size(entry) for entry in _entries())


def cached_tiles(token: str, rows: Pixels, progress: Progress) -> TileFolder:
    """`rows`, which can only be read from the top down, as tiles."""
    entry = cache_folder() / token
    tiles = TileFolder(entry, rows.shape, rows.dtype, SIDE)
    height, width = rows.shape[:2]

    def convert() -> None:
        # On a thread of its own, since glibc lends what the main thread frees to no other.
        with ThreadPoolExecutor(1) as decoder:
            for top in range(0, height, SIDE):
                progress(top, height)
                span = slice(top, min(top + SIDE, height))
                _put_band(tiles, span, decoder.submit(read, rows, (span, slice(0, width))).result())
        progress(height, height)

    _once(entry, [tiles], convert, progress)
    return tiles


def cached_coarser(
    token: str, finest: Pixels, smallest: int, progress: Progress
) -> list[TileFolder]:
    entry = cache_folder() / f"{token}-coarser"
    levels = coarser_folders(entry, finest, smallest)
    _once(entry, levels, lambda: fill_coarser(finest, levels, progress), progress)
    return levels


def _put_band(tiles: TileFolder, rows: slice, band: np.ndarray) -> None:
    columns = [span for _, span in windows(band.shape, SIDE)]
    for_each(lambda span: tiles.put((rows, span), band[:, span]), columns, silent)


def _once(
    entry: Path, levels: list[TileFolder], make: Callable[[], None], progress: Progress
) -> None:
    """Make an entry unless it is there."""
    finished = entry / _FINISHED
    with disk_faults(entry.parent), _turn(entry, progress):
        if not (finished.exists() and all(level.folder.exists() for level in levels)):
            shutil.rmtree(entry, ignore_errors=True)
            _make_room(entry, sum(map(byte_size, levels)))
            try:
                entry.mkdir()
                make()
            except BaseException:
                shutil.rmtree(entry, ignore_errors=True)
                raise
            finished.write_text(str(_size(entry)))
        os.utime(finished, (time.time(),) * 2)


@contextmanager
def _turn(entry: Path, progress: Progress) -> Iterator[None]:
    """Wait for any other process that is making the entry. `progress` may cancel the wait."""
    # Unpublished photographs should not become readable to the machine's other users.
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = _lock(entry)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            progress(0, 1)
    try:
        yield
    finally:
        lock.release()


def _make_room(new: Path, needed: int) -> None:
    """Drop the entries that were last opened longest ago."""
    limit = cache_limit()
    if needed > limit:
        raise MuralError(
            f"it unpacks to {gigabytes(needed)}, and the cache may hold {gigabytes(limit)}. "
            f"Save it as a tiled pyramidal TIFF, or raise {LIMIT_VARIABLE}."
        )
    sizes = {entry: _size(entry) for entry in sorted(_entries(), key=_last_opened)}
    for entry in list(sizes):
        abandoned = not (entry / _FINISHED).exists()
        full = sum(sizes.values()) + needed > limit
        if (abandoned or full) and not new.name.startswith(entry.name):
            with suppress(Timeout), _lock(entry).acquire(timeout=0):
                (entry / _FINISHED).unlink(missing_ok=True)
                shutil.rmtree(entry, ignore_errors=True)
                del sizes[entry]
    check_disk(new.parent, needed, f"Free some space, or set {FOLDER_VARIABLE} to another folder.")


def _lock(entry: Path) -> FileLock:
    return FileLock(entry.with_suffix(".lock"))


def _entries() -> Iterator[Path]:
    return cache_folder().glob("*/")


def _last_opened(entry: Path) -> float:
    with suppress(FileNotFoundError):
        return (entry / _FINISHED).stat().st_mtime
    return 0


def _size(entry: Path) -> int:
    with suppress(FileNotFoundError, ValueError):
        return int((entry / _FINISHED).read_text())
    return sum(file.stat().st_size for file in entry.rglob("*.tile"))
