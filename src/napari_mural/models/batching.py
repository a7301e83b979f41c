"""Send the tiles that wait for one network through it together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from threading import Lock

import numpy as np
import torch

from napari_mural.errors import MuralError


@dataclass(eq=False)
class _Request:
    tile: np.ndarray
    result: np.ndarray | None = None


@dataclass
class Batcher:
    """The thread whose turn it is takes along other threads' tiles of the same shape.

    No tile waits for company: batches form only when the network is what holds the work up.
    """

    run: Callable[[Sequence[np.ndarray]], np.ndarray]
    most: int
    """Tiles in a batch. It falls for good when the device runs out of memory."""
    _waiting: list[_Request] = field(default_factory=list)
    _turn: Lock = field(default_factory=Lock)

    def __call__(self, tile: np.ndarray) -> np.ndarray:
        request = _Request(tile)
        self._waiting.append(request)
        with self._turn:
            self._waiting.remove(request)
            while request.result is None:
                self._serve(request)
        return request.result

    def _serve(self, own: _Request) -> None:
        alike = [r for r in self._waiting[:] if r.result is None and r.tile.shape == own.tile.shape]
        batch = [own, *alike][: self.most]
        try:
            results = self.run([request.tile for request in batch])
        except torch.OutOfMemoryError:
            if len(batch) == 1:
                raise MuralError(
                    "The GPU has too little free memory for one tile: "
                    "close other programs that use it, or choose the device cpu."
                ) from None
            self.most = len(batch) // 2
        else:
            for request, result in zip(batch, results, strict=True):
                request.result = result
