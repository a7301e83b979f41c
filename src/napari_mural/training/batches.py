"""Batches that depend on the seed and the step alone, so that a run can resume anywhere."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import torch
from torch.utils.data import Dataset

from napari_mural.training.chance import Rng

Example: TypeAlias = tuple[np.ndarray, ...]
"""Square pictures, as a rule 8-bit, that lie over each other."""

_POOL = 2048


class Batches(Dataset):
    """Making an example costs as much as training on it, so each serves about `reuse` times.

    It comes back turned or mirrored, among the last `_POOL` examples made.
    """

    def __init__(self, make: Callable[[Rng], Example], batch: int, reuse: int, seed: int) -> None:
        self.make, self.batch, self.reuse, self.seed = make, batch, reuse, seed
        self.pool: dict[int, tuple[int, Example]] = {}

    def __getitem__(self, step: int) -> list[torch.Tensor]:
        rng = np.random.default_rng([self.seed, 0, step])
        numbers = step * self.batch // self.reuse + rng.integers(_POOL, size=self.batch)
        examples = [self._turned(rng, self._example(int(number))) for number in numbers]
        return [torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True)]

    def _example(self, number: int) -> Example:
        if self.pool.get(number % _POOL, (None,))[0] != number:
            rng = np.random.default_rng([self.seed, 1, number])
            self.pool[number % _POOL] = number, self.make(rng)
        return self.pool[number % _POOL][1]

    @staticmethod
    def _turned(rng: Rng, example: Example) -> Example:
        turns, mirror = int(rng.integers(4)), int(rng.choice([-1, 1]))
        return tuple(np.rot90(np.atleast_3d(part)[::mirror], turns) for part in example)


def as_bytes(share: np.ndarray) -> np.ndarray:
    """A map in 0..1 as part of an example."""
    return (share * np.float32(255)).round().astype(np.uint8)


def as_share(pictures: torch.Tensor) -> torch.Tensor:
    """A batch of `as_bytes` maps, as (batch, 1, height, width) in 0..1."""
    return pictures.permute(0, 3, 1, 2) / 255
