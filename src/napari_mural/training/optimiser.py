"""From a loss to a change of the weights."""

from typing import Any

import torch
from torch import Tensor

from napari_mural.training.lesson import Schedule

_NARROWEST = 8
"""A kernel with fewer inputs or outputs is hardly a matrix, and is left to AdamW."""


class Optimiser:
    """AdamW, or with `muon` Muon for the kernels, which must be channels-last."""

    def __init__(self, groups: list[dict[str, Any]], plan: Schedule, muon: bool) -> None:
        self._parameters = [each for group in groups for each in group["params"]]
        # Muon takes only matrices. These share their kernels' memory.
        self._matrices = {
            kernel: _as_matrix(kernel.detach())
            for kernel in self._parameters
            if muon and kernel.ndim == 4 and min(kernel.shape[:2]) >= _NARROWEST
        }
        rest, matrices = [], []
        for group in groups:
            mine = group["params"]
            rest.append(group | {"params": [p for p in mine if p not in self._matrices]})
            matrices.append(
                group | {"params": [self._matrices[p] for p in mine if p in self._matrices]}
            )
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(
                rest, plan.rate, (plan.momentum, 0.99), weight_decay=plan.decay, fused=True
            )
        ]
        if muon:
            self.parts.append(
                torch.optim.Muon(
                    matrices, plan.rate, plan.decay, plan.momentum, adjust_lr_fn="match_rms_adamw"
                )
            )
        self._peaks = [(group, group["lr"]) for part in self.parts for group in part.param_groups]

    def step(self, loss: Tensor, share: float) -> None:
        """One step, at this share of the peak rate."""
        for group, peak in self._peaks:
            group["lr"] = peak * share
        for parameter in self._parameters:
            parameter.grad = None
        loss.backward()
        for kernel, matrix in self._matrices.items():
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        for part in self.parts:
            part.step()


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
