"""What the training loop needs to know about a task."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import cos, pi
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from napari_mural.errors import MuralError
from napari_mural.models import networks, weights
from napari_mural.training.batches import Example
from napari_mural.training.chance import Rng
from napari_mural.training.settings import Settings


def cosine(done: float) -> float:
    return (1 + cos(pi * done)) / 2


def hold_then_fall(done: float) -> float:
    return min(1, 2 - 2 * done)


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    side: int
    rate: float
    shape: Callable[[float], float] = hold_then_fall
    """The share of `rate` to use when a share of the steps is done."""
    reuse: int = 1
    decay: float = 0
    momentum: float = 0.9

    def overridden(self, settings: Settings) -> "Schedule":
        chosen = settings.model_dump(include={"steps", "batch", "side", "rate"}, exclude_none=True)
        return replace(self, **chosen)


def find_model(task: str, name: str) -> weights.Weights:
    return weights.resolve(task, None if name == "shipped" else Path(name))


class Lesson(nn.Module):
    """The networks in training, their examples and their losses. `network` is what gets saved."""

    task: ClassVar[str]
    schedule: Schedule
    example: Callable[[Rng], Example]
    """Picklable, since examples are made in another process."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        if settings.start:
            start = find_model(self.task, settings.start)
            if start.preset != settings.preset:
                raise MuralError(f"{start.file} has the preset {start.preset!r}: train with that.")
            self.network = networks.load(start)
        else:
            self.network = networks.build(self.task, settings.preset)

    def groups(self) -> list[list[dict[str, Any]]]:
        """The groups of parameters of each optimiser."""
        return [[{"params": list(self.network.parameters())}]]

    def losses(self, batch: list[torch.Tensor]) -> Iterator[Tensor]:
        """One loss for each optimiser, which takes its step before the next loss is asked for."""
        raise NotImplementedError

    def stops_after(self, step: int) -> bool:
        """Whether the run is over before its schedule is."""
        return False
