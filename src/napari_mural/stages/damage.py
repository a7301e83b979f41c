from pathlib import Path

from pydantic import Field

from napari_mural.models import weights
from napari_mural.stages.base import Stage, as_function
from napari_mural.stages.learned import network
from napari_mural.stages.parameters import Device
from napari_mural.stages.resample import at_scale
from napari_mural.tiling import Operation

HALO, STRIDE = 192, 32


class DetectDamage(Stage):
    """Map lost, cracked and scratched paint with MBRF.

    Gives (height, width) float32 in 0..1, where damage is 0.5 or more.
    """

    name = "damage"
    gives = "damage"

    model: Path | None = Field(None, description="Your own damage model (.safetensors).")
    coarseness: int = Field(
        0, ge=0, le=5, description="0 is MBRF's final map. 1 to 5 are its ever coarser drafts."
    )
    device: Device = "auto"

    def model_sha256(self) -> str:
        return weights.resolve("damage", self.model).sha256

    def operation(self, scale: float) -> Operation:
        function = network(weights.resolve("damage", self.model), self.device, self.coarseness)
        return at_scale(function, scale, HALO, STRIDE)


detect_damage = as_function(DetectDamage, "detect_damage")
