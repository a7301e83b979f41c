"""Tiles in a bounded share of memory."""

from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock

import numpy as np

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
