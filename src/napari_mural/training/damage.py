"""Teach MBRF."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from napari_mural.errors import MuralError
from napari_mural.models.inference import normalise
from napari_mural.training.batches import as_share
from napari_mural.training.damage_examples import HEAVIEST, DamageExamples
from napari_mural.training.lesson import Lesson, Schedule
from napari_mural.training.losses import structure_loss
from napari_mural.training.settings import DamageSettings
from napari_mural.training.sources import Sources

_SUPERVISION = (1, 0.3, 0.2, 0.1, 0.1, 0.1)
"""The weight of each map in the loss, finest first (equation 7)."""


class DamageLesson(Lesson):
    task = "damage"

    def __init__(self, settings: DamageSettings) -> None:
        super().__init__(settings)
        if settings.preset == "paper":
            schedule = Schedule(20_000, batch=8, side=512, rate=1e-3, shape=lambda done: 1)
        else:
            rate = 5e-4 if settings.start else 2e-3
            schedule = Schedule(3_000, batch=8, side=224, rate=rate, reuse=3, decay=0.05)
        self.schedule = schedule.overridden(settings)
        self.from_scratch = not settings.start
        self.encoder_share = 0.3 if settings.backbone or settings.start else 1
        if settings.backbone:
            _load_resnet(self.network.get_submodule("encoder"), settings.backbone)
        self.example = DamageExamples.of(Sources(settings), self.schedule.side)

    def train(self, mode: bool = True) -> Self:
        """A trained model keeps its norms' statistics: a few unlike walls give mostly noise."""
        return super().train(mode and self.from_scratch)

    def groups(self) -> list[list[dict[str, Any]]]:
        named = dict(self.network.named_parameters())
        slow = [named.pop(name) for name in list(named) if name.startswith("encoder.")]
        rate = self.schedule.rate * self.encoder_share
        return [[{"params": slow, "lr": rate}, {"params": list(named.values())}]]

    def losses(self, batch: list[Tensor]) -> Iterator[Tensor]:
        yield self.loss(self.network(normalise(batch[0]), every=True), batch)

    @staticmethod
    def loss(maps: list[Tensor], batch: list[Tensor]) -> Tensor:
        mask, weights = as_share(batch[1]), as_share(batch[2]) * HEAVIEST
        losses = [structure_loss(logits, mask, weights) for logits in maps]
        return torch.stack([w * loss for w, loss in zip(_SUPERVISION, losses, strict=False)]).sum()


def _load_resnet(encoder: nn.Module, file: Path) -> None:
    """Fill the stem and the basic blocks from ResNet-18, under timm's or torchvision's names."""
    try:
        given = safetensors.torch.load_file(file)
        state = {
            name: given[_resnet_name(name)]
            for name in encoder.state_dict()
            if re.match(r"stem|stages\.\d\.\d\.(first|second|skip)", name)
        }
        # ImageNet's input has about twice our contrast. The first norm absorbs the offset.
        state["stem.conv.weight"] = state["stem.conv.weight"] * 2.22
        encoder.load_state_dict(state, strict=False)
    except (OSError, SafetensorError, KeyError, RuntimeError):
        raise MuralError(f"{file} is not ResNet-18 as safetensors: check the file.") from None


def _resnet_name(name: str) -> str:
    parts = {
        "conv": "conv1",
        "norm": "bn1",
        "first.conv": "conv1",
        "first.norm": "bn1",
        "second.conv": "conv2",
        "second.norm": "bn2",
        "skip.conv": "downsample.0",
        "skip.norm": "downsample.1",
    }
    place, *path, tensor = name.split(".")
    if place == "stem":
        return f"{parts[path[0]]}.{tensor}"
    stage, block = int(path[0]), int(path[1])
    # The first stage begins with its pooling.
    return f"layer{stage + 1}.{block - (stage == 0)}.{parts['.'.join(path[2:])]}.{tensor}"
