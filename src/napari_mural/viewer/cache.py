"""Where finished tiles are kept: a bounded share of memory, and a folder for a whole wall."""

import weakref
from pathlib import Path
from shutil import disk_usage, rmtree
from tempfile import mkdtemp

import numpy as np
from platformdirs import user_cache_path

from napari_mural.errors import MuralError
from napari_mural.io.recent import TileCache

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
