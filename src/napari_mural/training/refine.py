"""Teach the refiner, as a CycleGAN or as pix2pix."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from napari_mural.models import networks
from napari_mural.models.cyclegan import PatchGAN
from napari_mural.training.batches import as_share
from napari_mural.training.lesson import Lesson, Schedule, find_model
from napari_mural.training.line_examples import LineExamples
from napari_mural.training.refine_examples import RefineExamples
from napari_mural.training.settings import RefineSettings
from napari_mural.training.sources import Sources

_CYCLE = 10
_PAIRED = 100
"""An adversary alone rewards plausible strokes. The paired term asks for those that were found."""


class RefineLesson(Lesson):
    """Here drawings are ink maps: 0 is paper and 1 is ink."""

    task = "refine"

    def __init__(self, settings: RefineSettings) -> None:
        super().__init__(settings)
        self.pix2pix, self.paper = settings.paired, settings.preset == "paper"
        if self.paper:
            # 100 epochs of 1,200 drawings.
            schedule = Schedule(60_000, batch=2, side=720, rate=2e-4, momentum=0.5)
        else:
            schedule = Schedule(4_000, batch=8, side=128, rate=3e-3, reuse=8, momentum=0.8)
        self.schedule = schedule.overridden(settings)
        size = (64, 3) if self.paper else (16, 2)
        self.clean_critic = PatchGAN(2 if self.pix2pix else 1, *size)
        self.roughen, self.rough_critic = (
            networks.build("refine", settings.preset),
            PatchGAN(1, *size),
        )
        sources = Sources(settings)
        paired = LineExamples.of(sources, self.schedule.side)
        self.example = RefineExamples(paired, sources.murals, find_model("lines", settings.lines))

    def groups(self) -> list[list[dict[str, Any]]]:
        pairs = (self.network, self.roughen), (self.clean_critic, self.rough_critic)
        return [[{"params": [*one.parameters(), *other.parameters()]}] for one, other in pairs]

    def losses(self, batch: list[Tensor]) -> Iterator[Tensor]:
        rough, ink, drawn = map(as_share, batch)
        return self._pix2pix(rough, ink) if self.pix2pix else self._cyclegan(rough, ink, drawn)

    def _cyclegan(self, rough: Tensor, ink: Tensor, drawn: Tensor) -> Iterator[Tensor]:
        """Equations 6 to 9 of the line paper, with least-squares critics."""
        logits = _logits(self.network, rough)
        x, y = rough[:2], drawn[:2]  # Two unpaired crops a step, as in the paper.
        fake_y, fake_x = logits[:2].sigmoid(), _logits(self.roughen, y).sigmoid()
        cycle = functional.l1_loss(_logits(self.roughen, fake_y).sigmoid(), x)
        cycle = cycle + functional.l1_loss(_logits(self.network, fake_x).sigmoid(), y)
        loss = (
            _judge(self.clean_critic, fake_y, 1)
            + _judge(self.rough_critic, fake_x, 1)
            + _CYCLE * cycle
        )
        if not self.paper:
            # The absolute error makes the network choose between ink and paper, and not hedge.
            paired = functional.binary_cross_entropy_with_logits(logits, ink, 1 + ink)
            loss = loss + _PAIRED * (
                paired + 3 * ((logits.sigmoid() - ink).abs() * (1 + ink / 2)).mean()
            )
        yield loss
        yield _critique(self.clean_critic, y, fake_y) + _critique(self.rough_critic, x, fake_x)

    def _pix2pix(self, rough: Tensor, ink: Tensor) -> Iterator[Tensor]:
        drawn = _logits(self.network, rough).sigmoid()
        real, fake = torch.cat([rough, ink], 1), torch.cat([rough, drawn], 1)
        yield _judge(self.clean_critic, fake, 1) + 100 * functional.l1_loss(drawn, ink)
        yield _critique(self.clean_critic, real, fake)


def _logits(generator: nn.Module, ink: Tensor) -> Tensor:
    return generator((127 - 255 * ink) / 128)[0].float()


def _judge(critic: nn.Module, ink: Tensor, label: float) -> Tensor:
    return (critic(ink).float() - label).square().mean()


def _critique(critic: nn.Module, real: Tensor, fake: Tensor) -> Tensor:
    return (_judge(critic, real, 1) + _judge(critic, fake.detach(), 0)) / 2
