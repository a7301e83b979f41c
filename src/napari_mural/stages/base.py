"""What every stage shares: its parameters, its scale, its record and its tiles."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import cv2
import numpy as np
from pydantic import Field

from napari_mural import tones
from napari_mural.errors import MuralError
from napari_mural.pixels import ImageLike, Pixels, pixels_of
from napari_mural.records import Kind, Record, Step, record_of, remember
from napari_mural.stages.parameters import Parameters
from napari_mural.stages.scale import photo_scale, sample
from napari_mural.tiling import Operation, Tiled

_NAMES: dict[Kind, str] = {
    "photo": "a photograph",
    "enhanced": "an enhanced photograph",
    "drawing": "a line drawing",
    "damage": "a damage map",
    "heatmap": "a heat map",
}
_FORMS: dict[Kind, tuple[type, tuple[int, ...], int | None]] = {
    # The type and channels of a result, and its value under transparent pixels.
    "enhanced": (np.uint8, (3,), None),
    "drawing": (np.uint8, (), 255),
    "damage": (np.float32, (), 0),
    "heatmap": (np.float32, (), 0),
}


@dataclass(frozen=True)
class Plan:
    """A result that is fully settled, but not yet computed."""

    tiles: Tiled
    record: Record


class Stage(Parameters):
    """A stage with its parameters. The fields are what widgets, functions and commands offer."""

    name: ClassVar[str]
    gives: ClassVar[Kind]
    takes: ClassVar[tuple[Kind, ...]] = ("photo", "enhanced")
    """The recorded kinds that it accepts. An image with no record has the kind "photo"."""
    main: ClassVar[tuple[str, ...]] = ("scale",)
    """The few parameters that most users touch."""

    scale: float | None = Field(
        None,
        ge=0.5,
        le=16,
        multiple_of=0.25,
        description="Image pixels per working pixel: lower shows more detail. "
        "Chosen from the image if left out.",
    )

    def __getstate__(self) -> dict[str, Any]:
        # Jobs are named by their pickles, and a set's order differs from process to process.
        return super().__getstate__() | {"__pydantic_fields_set__": set()}

    def operation(self, scale: float) -> Operation:
        """The tile function, which gets 8-bit RGB, or 8-bit grey if the stage takes drawings."""
        raise NotImplementedError

    def model_sha256(self) -> str | None:
        """The checked hash of the weights that the stage will use, if any."""
        return None

    def parts(self, record: Record) -> list[Stage]:
        """The stages to run in turn on an image with this record."""
        return [self]

    def choose_scale(self, pixels: Pixels, record: Record, subject: str) -> float:
        """The user's scale, else the one that the image was made at, else one from a sample."""
        if known := self.scale or record.scale:
            return known
        greys = [cv2.cvtColor(tones.to_rgb(patch), cv2.COLOR_RGB2GRAY) for patch in sample(pixels)]
        return photo_scale(greys, min(pixels.shape[:2]))

    def plan(self, image: ImageLike) -> Plan:
        """Check the input and the weights, and settle the scale from a sample of the image."""
        pixels, record = pixels_of(image), record_of(image)
        subject = repr(image.name) if hasattr(image, "metadata") else "The image"
        if record.kind not in self.takes:
            wanted = _NAMES["drawing" if "drawing" in self.takes else "photo"]
            raise MuralError(f"{subject} is {_NAMES[record.kind]}: choose {wanted}.")
        tones.check_form(pixels, subject)
        scale = self.choose_scale(pixels, record, subject)
        parts = self.parts(record)
        steps = (*record.steps, *(part._step(scale) for part in parts))
        transparent = tones.may_be_transparent(pixels)
        if "drawing" in self.takes:
            prepare = Operation(tones.to_drawing)
        else:
            radius = round(tones.FILL_RADIUS * scale)
            prepare = Operation(partial(tones.to_rgb, radius=radius), 2 * radius * transparent)
        dtype, channels, blank = _FORMS[self.gives]
        clear = None if blank is None else partial(tones.clear_transparent, blank)
        tiles = Tiled(
            pixels,
            (prepare, *(part.operation(scale) for part in parts)),
            np.dtype(dtype),
            channels,
            side=1024 if scale < 2 else 2048,
            finish=clear if transparent else None,
        )
        made = {"kind": self.gives, "scale": scale, "steps": steps, "generated": True}
        return Plan(tiles, record.model_copy(update=made))

    def apply(self, image: ImageLike) -> Any:
        """NumPy in gives NumPy out. Anything else gives a lazy dask array."""
        plan = self.plan(image)
        eager = isinstance(image, np.ndarray)
        return remember(plan.tiles.to_numpy() if eager else plan.tiles.to_dask(), plan.record)

    def _step(self, scale: float) -> Step:
        # A model is known by its hash: its path would tell strangers about the user's disk.
        models = {name for name in type(self).model_fields if name.endswith("model")}
        parameters = self.model_dump(mode="json", exclude=models) | {"scale": scale}
        return Step(stage=self.name, parameters=parameters, model_sha256=self.model_sha256())


def as_function(stage: type[Stage], name: str) -> Callable[..., Any]:
    """The stage as a plain function, with its fields as documented keywords."""

    def function(image: ImageLike, **parameters: Any) -> Any:
        return stage.checked(**parameters).apply(image)

    fields = stage.model_fields
    keywords = [
        inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=field.default)
        for key, field in fields.items()
    ]
    image = inspect.Parameter("image", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    function.__dict__["__signature__"] = inspect.Signature([image, *keywords])
    function.__name__ = function.__qualname__ = name
    function.__module__ = stage.__module__
    function.__doc__ = "\n".join(
        [
            f"{inspect.getdoc(stage)}\n\nParameters\n----------\nimage\n    {Stage.apply.__doc__}",
            *(f"{key}\n    {field.description}" for key, field in fields.items()),
        ]
    )
    return function
