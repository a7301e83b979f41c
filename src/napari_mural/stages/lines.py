from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from napari_mural.models import weights
from napari_mural.records import Kind
from napari_mural.stages import classical
from napari_mural.stages.base import Stage, as_function
from napari_mural.stages.learned import ink_network
from napari_mural.stages.parameters import Device
from napari_mural.stages.resample import at_scale
from napari_mural.tiling import Operation

HALO, STRIDE = 64, 8


class ExtractLines(Stage):
    """Find the painted strokes of an enhanced image with MLineNet.

    Gives (height, width) uint8, where 0 is ink and 255 is paper.
    """

    name = "lines"
    gives: ClassVar[Kind] = "drawing"
    main = ("scale", "method")

    method: Literal["mlinenet", "sobel", "canny"] = Field(
        "mlinenet", description="MLineNet, or a classical edge detector to compare it with."
    )
    model: Path | None = Field(None, description="Your own trained line model (.safetensors).")
    device: Device = "auto"

    def model_sha256(self) -> str | None:
        return weights.resolve("lines", self.model).sha256 if self.method == "mlinenet" else None

    def operation(self, scale: float) -> Operation:
        if self.method == "mlinenet":
            function = ink_network(weights.resolve("lines", self.model), self.device)
        else:
            function = {"sobel": classical.sobel, "canny": classical.canny}[self.method]
        return at_scale(function, scale, HALO, STRIDE)


extract_lines = as_function(ExtractLines, "extract_lines")
