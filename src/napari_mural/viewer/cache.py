"""Where finished tiles are kept: a bounded share of memory, and a folder for a whole wall."""

import weakref
from collections import OrderedDict
from collections.abc import Hashable
from pathlib import Path
from shutil import disk_usage, rmtree
from tempfile import mkdtemp
from threading import Lock

import numpy as np
from platformdirs import user_cache_path

from napari_mural.errors import MuralError

Key = tuple[Hashable, ...]
"""Starts with the origin: what stands for the image that the tile was made from."""


class TileCache:
    """Holds up to `budget` bytes, and lets go of what was used longest ago."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.used = 0
        self._tiles: OrderedDict[Key, np.ndarray] = OrderedDict()
        self._lock = Lock()

    def get(self, key: Key) -> np.ndarray | None:
        with self._lock:
            if key in self._tiles:
                self._tiles.move_to_end(key)
            return self._tiles.get(key)

    def put(self, key: Key, tile: np.ndarray) -> None:
        with self._lock:
            self.used += tile.nbytes - getattr(self._tiles.pop(key, None), "nbytes", 0)
            self._tiles[key] = tile
            while self.used > self.budget:
                self.used -= self._tiles.popitem(last=False)[1].nbytes

    def drop(self, origin: Hashable) -> None:
        with self._lock:
            for key in [key for key in self._tiles if key[0] == origin]:
                self.used -= self._tiles.pop(key).nbytes


FINISHED = TileCache(1024 * 2**20)
HALFWAY = TileCache(256 * 2**20)
"""What the earlier stages of a fused tile gave, so that a later stage can be redone alone."""


class TileFolder:
    """Tiles on disk, for as long as this object lives."""

    def __init__(self, needed: int) -> None:
        # The system's temporary folder is often held in memory.
        parent = user_cache_path("napari-mural", ensure_exists=True)
        if needed > (free := disk_usage(parent).free):
            raise MuralError(
                f"The whole result needs {needed / 1e9:.1f} GB, but {parent} has "
                f"{free / 1e9:.1f} GB: free some space, or save the layer to another disk."
            )
        self.path = Path(mkdtemp(prefix="live-", dir=parent))
        weakref.finalize(self, rmtree, self.path, ignore_errors=True)

    def put(self, corner: tuple[int, int], tile: np.ndarray) -> None:
        np.save(self._file(corner), tile)

    def get(self, corner: tuple[int, int]) -> np.ndarray:
        return np.load(self._file(corner))

    def _file(self, corner: tuple[int, int]) -> Path:
        return self.path / "{}-{}.npy".format(*corner)
