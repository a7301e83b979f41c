from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, WrapValidator

from napari_mural.errors import MuralError
from napari_mural.models import weights
from napari_mural.models.taught import DAMAGE, TaughtModel, taught_in
from napari_mural.pixels import Pixels
from napari_mural.records import Record
from napari_mural.stages.base import Stage, as_function
from napari_mural.stages.learned import network, taught_network
from napari_mural.stages.parameters import Device
from napari_mural.stages.resample import at_scale
from napari_mural.tiling import Operation

HALO, STRIDE = 224, 32


def _or_taught(value: Any, as_path: Any) -> Any:
    return value if isinstance(value, TaughtModel) else as_path(value)


# Widgets and commands see a path. Python may also give a model that is in memory.
Model = Annotated[Path | None, WrapValidator(_or_taught)]


class DetectDamage(Stage):
    """Map lost, cracked and scratched paint with MBRF.

    Gives (height, width) float32 in 0..1, where damage is 0.5 or more.
    """

    name = "damage"
    gives = "damage"

    model: Model = Field(None, description="Your own trained or taught model (.safetensors).")
    kind: str = Field(DAMAGE, description="What to map: damage, or a class of a taught model.")
    coarseness: int = Field(
        0, ge=0, le=5, description="0 is MBRF's final map. 1 to 5 are its ever coarser drafts."
    )
    device: Device = "auto"

    @property
    def taught(self) -> TaughtModel | None:
        if self.model is None or isinstance(self.model, TaughtModel):
            return self.model
        return taught_in(weights.resolve("damage", self.model))

    @property
    def base(self) -> weights.Weights:
        """The network, without anything that was taught on top of it."""
        return taught.base if (taught := self.taught) else weights.resolve("damage", self.model)

    def model_sha256(self) -> str:
        if isinstance(self.model, TaughtModel):
            return self.model.sha256
        return weights.resolve("damage", self.model).sha256

    def choose_scale(self, pixels: Pixels, record: Record, subject: str) -> float:
        """A taught model knows the wall as it looked at the scale of the teaching."""
        if taught := self.taught:
            return self.scale or taught.scale
        return super().choose_scale(pixels, record, subject)

    def operation(self, scale: float) -> Operation:
        heads = taught.heads if (taught := self.taught) else {}
        if self.kind not in (kinds := dict.fromkeys([DAMAGE, *heads])):
            raise MuralError(f"kind={self.kind!r}: this model maps only {', '.join(kinds)}.")
        if self.kind not in heads:
            function = network(self.base, self.device, self.coarseness)
        elif self.coarseness:
            raise MuralError(f"coarseness={self.coarseness}: a taught map has no drafts; give 0.")
        else:
            # A model that is not yet saved is likely to be taught again on the same tiles.
            function = taught_network(
                self.base, heads[self.kind], self.device, keep=self.model is taught
            )
        return at_scale(function, scale, HALO, STRIDE)


class TaughtMap(DetectDamage):
    """The map of one class that follows a person's strokes, beside the untaught one."""

    name = "taught"


detect_damage = as_function(DetectDamage, "detect_damage")
