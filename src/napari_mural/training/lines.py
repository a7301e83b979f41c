"""Teach MLineNet."""

from collections.abc import Iterator
from dataclasses import replace

from torch import Tensor

from napari_mural.models.inference import normalise
from napari_mural.training.batches import Batches, as_share
from napari_mural.training.early_stop import EarlyStop
from napari_mural.training.lesson import Lesson, Schedule, cosine, find_model
from napari_mural.training.line_examples import HEAVIEST, LineExamples
from napari_mural.training.losses import ink_entropy, stroke_loss
from napari_mural.training.settings import LineSettings
from napari_mural.training.sources import Sources

_EPOCHS = 60
_JUDGED = 16
"""Batches of held-out crops that an epoch is judged on."""


class LineLesson(Lesson):
    task = "lines"

    def __init__(self, settings: LineSettings) -> None:
        super().__init__(settings)
        sources = Sources(settings)
        if settings.preset == "paper":
            # An epoch is nine variants of each pair; the paper had 1,200 pairs.
            steps = _EPOCHS * 9 * (len(sources.drawing_pairs) or 1200) // 8
            schedule = Schedule(steps, batch=8, side=720, rate=5e-3, shape=cosine)
        else:
            rate = 1e-3 if settings.start else 3e-3
            schedule = Schedule(10_000, batch=6, side=160, rate=rate, reuse=7, decay=0.05)
        self.schedule = schedule.overridden(settings)
        teacher = find_model("lines", settings.teacher) if settings.teacher else None
        examples = LineExamples.of(sources, self.schedule.side, teacher, settings.pair_share)
        self.early_stop: EarlyStop | None = None
        if examples.paper and (aside := examples.pairs[9::10]):
            self.aside = Batches(replace(examples, pairs=aside), self.schedule.batch, 1, seed=0)
            self.early_stop = EarlyStop(self.network, _EPOCHS, self.schedule.steps)
            taught = [pair for number, pair in enumerate(examples.pairs) if number % 10 != 9]
            examples = replace(examples, pairs=taught)
        self.example = examples

    def stops_after(self, step: int) -> bool:
        return bool(self.early_stop and self.early_stop.stops(self.network, step, self._loss_aside))

    def _loss_aside(self) -> float:
        device = next(self.parameters()).device
        batches = ([part.to(device) for part in self.aside[n]] for n in range(_JUDGED))
        return sum(next(self.losses(batch)).item() for batch in batches)

    def losses(self, batch: list[Tensor]) -> Iterator[Tensor]:
        ink, weights = as_share(batch[1]), as_share(batch[2]) * HEAVIEST
        fused, *heads = self.network(normalise(batch[0]), every=True)
        supervised = sum(ink_entropy(head, ink, weights) for head in heads)
        yield (
            ink_entropy(fused, ink, weights)
            + 0.5 * stroke_loss(fused, ink, weights)
            + 0.1 * supervised
        )
