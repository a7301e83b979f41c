from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from napari_mural.models import weights
from napari_mural.records import Record
from napari_mural.stages import classical, lines
from napari_mural.stages.base import Stage, as_function
from napari_mural.stages.enhance import Enhance
from napari_mural.stages.learned import network
from napari_mural.stages.parameters import Device
from napari_mural.stages.resample import at_scale
from napari_mural.tiling import Operation

_HEADS = {"h1": 1, "h2": 2, "h3": 3}


class HeatMap(Stage):
    """Look inside the line pipeline: gradients during enhancement, or one of MLineNet's heads.

    Gives (height, width) float32 in 0..1.
    """

    name = "heat map"
    gives = "heatmap"
    main = ("of",)

    of: Literal["original", "clahe", "bilateral", "h1", "h2", "h3"] = Field(
        "bilateral",
        description="Gradients of the original, after CLAHE or after the bilateral filter; "
        "or the head H1 (finest), H2 or H3.",
    )
    model: Path | None = Field(None, description="Your own trained line model (.safetensors).")
    device: Device = "auto"

    def parts(self, record: Record) -> list[Stage]:
        if self.of == "original":
            return [self]
        enhance = Enhance(smoothing=0) if self.of == "clahe" else Enhance()
        return [*enhance.parts(record), self]

    def model_sha256(self) -> str | None:
        return weights.resolve("lines", self.model).sha256 if self.of in _HEADS else None

    def operation(self, scale: float) -> Operation:
        if self.of not in _HEADS:
            return at_scale(_gradient, scale, halo=4)
        head = network(weights.resolve("lines", self.model), self.device, _HEADS[self.of])
        return at_scale(head, scale, lines.HALO, lines.STRIDE)


def _gradient(rgb: np.ndarray) -> np.ndarray:
    """1 is a step of 128 grey levels or more."""
    return np.minimum(classical.gradient(rgb) / 512, 1)


heat_map = as_function(HeatMap, "heat_map")
