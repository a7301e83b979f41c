"""Where finished tiles are kept: a bounded share of memory, and a folder for a whole wall."""

import weakref
from contextlib import suppress
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp

import numpy as np
from filelock import BaseFileLock, FileLock, Timeout

from napari_mural.io.blocks import TileFolder
from napari_mural.io.cache import FOLDER_VARIABLE, cache_root
from napari_mural.io.faults import naming, writing
from napari_mural.io.limits import byte_size, check_disk
from napari_mural.io.recent import TileCache
from napari_mural.pixels import Pixels, Window, corner

FINISHED = TileCache(1024 * 2**20)
HALFWAY = TileCache(256 * 2**20)
"""What the earlier stages of a fused tile gave, so that a later stage can be redone alone."""

_PREFIX = "napari-mural-live-"
_NO_ROOM = f"To keep the whole result, free some space, or set {FOLDER_VARIABLE} to another folder."


class LiveFolder(TileFolder):
    """Tiles on disk, for as long as this object lives."""

    def __init__(self, pixels: Pixels, side: int) -> None:
        # The system's temporary folder is often held in memory.
        root = cache_root()
        with writing(root):
            root.mkdir(parents=True, exist_ok=True)
            _remove_abandoned(root)
            check_disk(root, byte_size(pixels), _NO_ROOM)
            folder = Path(mkdtemp(prefix=_PREFIX, dir=root))
            lock = FileLock(folder / "lock", thread_local=False)
            lock.acquire()
        weakref.finalize(self, _remove, folder, lock)
        super().__init__(folder, pixels.shape, pixels.dtype, side)

    def get(self, tile: Window) -> np.ndarray:
        with naming(self.folder):
            return self.unpack(*(start // self.side for start in corner(tile)))


def _remove_abandoned(root: Path) -> None:
    """A program that crashed has left its folder, but holds no lock."""
    for file in root.glob(f"{_PREFIX}*/lock"):
        with suppress(Timeout, OSError):
            lock = FileLock(file)
            lock.acquire(timeout=0)
            _remove(file.parent, lock)


def _remove(folder: Path, lock: BaseFileLock) -> None:
    # Windows deletes no open file.
    lock.release()
    rmtree(folder, ignore_errors=True)
