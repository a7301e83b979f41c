from pathlib import Path
from typing import Literal

from pydantic import Field

from napari_mural.models import weights
from napari_mural.stages import classical
from napari_mural.stages.base import Stage, as_function
from napari_mural.stages.learned import ink_network
from napari_mural.stages.parameters import Device
from napari_mural.stages.resample import at_scale
from napari_mural.tiling import Operation


class RefineLines(Stage):
    """Clean a drawing with the CycleGAN: close small gaps, and remove specks and haze.

    Gives (height, width) uint8, where 0 is ink and 255 is paper.
    """

    name = "refine"
    takes = ("drawing", "photo")
    gives = "drawing"
    main = ("refiner",)

    refiner: Literal["cyclegan", "nl-means", "wiener"] = Field(
        "cyclegan", description="The CycleGAN, or a classical denoiser to compare it with."
    )
    refine_model: Path | None = Field(None, description="Your own trained refiner (.safetensors).")
    device: Device = "auto"

    def model_sha256(self) -> str | None:
        learned = self.refiner == "cyclegan"
        return weights.resolve("refine", self.refine_model).sha256 if learned else None

    def operation(self, scale: float) -> Operation:
        if self.refiner == "cyclegan":
            function = ink_network(weights.resolve("refine", self.refine_model), self.device)
        else:
            function = {"nl-means": classical.nl_means, "wiener": classical.wiener}[self.refiner]
        return at_scale(function, scale, halo=32)


refine_lines = as_function(RefineLines, "refine_lines")
