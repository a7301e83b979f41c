"""End a run once it no longer does better on examples that it is not taught."""

from collections.abc import Callable
from copy import deepcopy

import torch
from torch import nn

_PATIENCE = 5
"""Epochs without a better loss."""


class EarlyStop(nn.Module):
    """A module, so that the checkpoint holds the best network and how long it has stood."""

    lowest: torch.Tensor
    waited: torch.Tensor

    def __init__(self, network: nn.Module, epochs: int, steps: int) -> None:
        super().__init__()
        self.best = deepcopy(network).requires_grad_(False)
        self.epoch, self.steps = max(steps // epochs, 1), steps
        self.register_buffer("lowest", torch.tensor(torch.inf))
        self.register_buffer("waited", torch.tensor(0))

    def stops(self, network: nn.Module, step: int, loss: Callable[[], float]) -> bool:
        """Judge each epoch of the run's second half. At the end `network` becomes the best one."""
        last = step == self.steps
        if not last and (2 * step < self.steps or step % self.epoch):
            return False
        network.eval()
        with torch.no_grad():
            value = loss()
        network.train()
        self.waited += 1
        if value < self.lowest:
            self.best.load_state_dict(network.state_dict())
            self.lowest.fill_(value)
            self.waited.zero_()
        if over := last or bool(self.waited >= _PATIENCE):
            network.load_state_dict(self.best.state_dict())
        return over
