"""The sample mural: a Tang-style frieze that is painted, aged and damaged by code."""

from dataclasses import dataclass

import numpy as np

from napari_mural.training.sample.brush import Brush
from napari_mural.training.sample.frieze import HEIGHT, WIDTH, paint_frieze
from napari_mural.training.sample.wear import wear

__all__ = ["SampleMural", "sample_mural"]


@dataclass(frozen=True)
class SampleMural:
    """A picture of a wall and the truth about it, all uint8 and of one height and width."""

    photo: np.ndarray
    """RGB."""
    lines: np.ndarray
    """0 along each visible stroke and colour boundary, 2 pixels wide, and 255 elsewhere."""
    damage: np.ndarray
    """255 on losses and cracks, and 0 elsewhere."""


def sample_mural() -> SampleMural:
    """Draw the sample mural, 1600 by 1000 pixels and the same every time."""
    brush = Brush(np.random.default_rng(705), HEIGHT, WIDTH)
    paint_frieze(brush)
    photo, lines, damaged = wear(*brush.finish())
    white, black = np.uint8(255), np.uint8(0)
    return SampleMural(
        photo, np.where(lines & ~damaged, black, white), np.where(damaged, white, black)
    )
