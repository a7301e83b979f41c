"""The pixels that a result is made from, as they stood when it was asked for."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from napari_mural.pixels import Pixels
from napari_mural.records import METADATA_KEY, Record, remember
from napari_mural.viewer.pyramid import Reduced


@dataclass(eq=False)
class Source:
    """What a stage needs of a layer, in a form that other threads may use."""

    name: str
    levels: Sequence[Pixels]
    record: Record
    token: tuple[Hashable, ...] = field(default_factory=lambda: (uuid4().int,))
    """Equal for equal pixels. Its first item stands for the original image."""
    previewed: Callable[[int], Pixels] | None = None
    """Gives a level of a source that is itself still being computed."""

    def __post_init__(self) -> None:
        remember(self, self.record)

    @property
    def exact(self) -> Pixels:
        return self.levels[0]

    @property
    def metadata(self) -> dict[str, Any]:
        return {METADATA_KEY: self.record.model_dump()}

    def preview(self, level: int) -> Source:
        pixels = self.previewed(level) if self.previewed else Reduced(self.levels, level)
        return Source(self.name, [pixels], self.record, (*self.token, "preview", level))
