"""Teach the refiner, as a CycleGAN or as pix2pix."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from napari_mural.models import networks
from napari_mural.models.cyclegan import PatchGAN
from napari_mural.models.weights import Weights
from napari_mural.stages.centrelines import Centrelines
from napari_mural.stages.learned import ink_network
from napari_mural.stages.resample import resize, to_working
from napari_mural.training.batches import Example, as_bytes, as_share
from napari_mural.training.chance import Rng, log_uniform, pick, placement, warp
from napari_mural.training.lesson import Lesson, Schedule, find_model
from napari_mural.training.line_examples import HEAVIEST, LineExamples, enhanced
from napari_mural.training.losses import ink_entropy, stroke_loss
from napari_mural.training.settings import RefineSettings
from napari_mural.training.sources import Sources

_CYCLE = 10
_PAIRED = 30
"""An adversary alone rewards plausible strokes. The paired term asks for the true ones."""


@dataclass(frozen=True)
class RefineExamples:
    """Gives a rough drawing with its true ink and weights, then unpaired rough and clean ones."""

    paired: LineExamples
    murals: list[np.ndarray]
    lines: Weights

    def __call__(self, rng: Rng) -> Example:
        side = self.paired.side
        photo, ink, weights = self.paired(rng)
        if self.murals:
            mural = pick(rng, self.murals)
            matrix = placement(rng, mural.shape, side, log_uniform(rng, 0.6, 1.2))
            other = enhanced(rng, warp(mural, matrix, side))
        else:
            other = self.paired(rng)[0]
        clean = Centrelines.of(self.paired.materials.strokes(rng, side, log_uniform(rng, 0.8, 2)))
        return self._rough(rng, photo), ink, weights, self._rough(rng, other), as_bytes(clean.ink())

    def _rough(self, rng: Rng, photo: np.ndarray) -> np.ndarray:
        ink = 255 - ink_network(self.lines, "cpu")(photo)
        # On a fine scan, the drawing is enlarged and shrunk again between the stages.
        scale = pick(rng, [1, 1, 2, 3])
        return to_working(resize(ink, scale * len(ink), scale * len(ink)), scale)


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
            schedule = Schedule(4_000, batch=8, side=128, rate=2e-3, reuse=6, momentum=0.7)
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

    def groups(self) -> list[Iterable[Any]]:
        pairs = (self.network, self.roughen), (self.clean_critic, self.rough_critic)
        return [chain(first.parameters(), second.parameters()) for first, second in pairs]

    def losses(self, batch: list[Tensor]) -> Iterator[Tensor]:
        rough, ink, weights, real_rough, real_clean = map(as_share, batch)
        if self.pix2pix:
            return self._pix2pix(rough, ink)
        # Two unpaired crops a step, as in the paper.
        return self._cyclegan(rough, ink, weights * HEAVIEST, real_rough[:2], real_clean[:2])

    def _cyclegan(
        self, rough: Tensor, ink: Tensor, weights: Tensor, x: Tensor, y: Tensor
    ) -> Iterator[Tensor]:
        """Equations 6 to 9 of the line paper, with least-squares critics."""
        fake_y, fake_x = _logits(self.network, x).sigmoid(), _logits(self.roughen, y).sigmoid()
        cycle = functional.l1_loss(_logits(self.roughen, fake_y).sigmoid(), x)
        cycle = cycle + functional.l1_loss(_logits(self.network, fake_x).sigmoid(), y)
        loss = (
            _judge(self.clean_critic, fake_y, 1)
            + _judge(self.rough_critic, fake_x, 1)
            + _CYCLE * cycle
        )
        if not self.paper:
            logits = _logits(self.network, rough)
            loss = loss + _PAIRED * (
                ink_entropy(logits, ink, weights) + 2 * stroke_loss(logits, ink, weights)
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
