"""Teach MLineNet."""

from collections.abc import Iterator

from torch import Tensor

from napari_mural.models.inference import normalise
from napari_mural.training.batches import as_share
from napari_mural.training.lesson import Lesson, Schedule, cosine, find_model
from napari_mural.training.line_examples import HEAVIEST, LineExamples
from napari_mural.training.losses import ink_entropy, stroke_loss
from napari_mural.training.settings import LineSettings
from napari_mural.training.sources import Sources


class LineLesson(Lesson):
    task = "lines"

    def __init__(self, settings: LineSettings) -> None:
        super().__init__(settings)
        sources = Sources(settings)
        if settings.preset == "paper":
            # 60 epochs of nine variants of each pair; the paper had 1,200 pairs.
            steps = 60 * 9 * (len(sources.drawing_pairs) or 1200) // 8
            schedule = Schedule(steps, batch=8, side=720, rate=5e-3, shape=cosine)
        else:
            rate = 1e-3 if settings.start else 3e-3
            schedule = Schedule(10_000, batch=6, side=160, rate=rate, reuse=7, decay=0.05)
        self.schedule = schedule.overridden(settings)
        teacher = find_model("lines", settings.teacher) if settings.teacher else None
        self.example = LineExamples.of(sources, self.schedule.side, teacher)

    def losses(self, batch: list[Tensor]) -> Iterator[Tensor]:
        ink, weights = as_share(batch[1]), as_share(batch[2]) * HEAVIEST
        fused, *heads = self.network(normalise(batch[0]), every=True)
        supervised = sum(ink_entropy(head, ink, weights) for head in heads)
        yield (
            ink_entropy(fused, ink, weights)
            + 0.5 * stroke_loss(fused, ink, weights)
            + 0.1 * supervised
        )
