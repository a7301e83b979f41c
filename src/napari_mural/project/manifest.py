"""What project.json holds. It is data alone, and all of it is checked when it is read."""

from math import prod
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from napari_mural.io.limits import IN_MEMORY, check_size
from napari_mural.records import Record
from napari_mural.stages.mask import THRESHOLD
from napari_mural.survey.decisions import Decision
from napari_mural.survey.masks import Shade

FORMAT = 1
_MOST_REPEATS = 10_000
_MOST_REPEATED_BYTES = 8 * 2**30

Part = Annotated[str, Field(pattern=r"^[0-9a-f]{32}(\.[a-z0-9]{1,11}){1,2}$")]
"""A file in the folder `parts`. No name of this form can lead anywhere else."""
Pair = tuple[float, float]


def _within_limits(shape: tuple[int, int]) -> tuple[int, int]:
    check_size(shape)
    return shape


Shape = Annotated[tuple[PositiveInt, PositiveInt], AfterValidator(_within_limits)]


class _Entry(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, protected_namespaces=()
    )


class Paint(_Entry):
    """The painted tiles of a canvas: top, left and a greyscale PNG for each."""

    shape: Shape
    tiles: tuple[tuple[NonNegativeInt, NonNegativeInt, Part], ...] = ()


class SurveyWork(_Entry):
    """What a person has set and decided in the survey of one wall."""

    pixel_size_mm: float | None = Field(None, ge=1e-6, le=1e6)
    title: str = ""
    crack_width: float | None = Field(None, ge=1, le=100)
    min_area: float = Field(0, ge=0, le=1e9)
    damage_is: Shade | None = None
    decisions: tuple[Decision, ...] = ()


class Link(_Entry):
    """A scan that is too large to copy."""

    relative: str | None
    absolute: str
    bytes: int | None


class Placement(_Entry):
    scale: Pair = (1, 1)
    translate: Pair = (0, 0)
    rotate: tuple[Pair, Pair] = ((1, 0), (0, 1))
    shear: tuple[float] = (0,)
    affine: tuple[tuple[float, float, float], ...] = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
    units: tuple[Annotated[str, Field(pattern=r"^\w{1,40}$")], ...] = ("pixel", "pixel")


class _Layer(_Entry):
    name: str
    visible: bool = True
    height: int = 0
    """Its place in the list of layers, from the bottom."""
    corrections: dict[str, Paint] = {}
    """The corrections of each kind of map or drawing that is made from this layer."""
    survey: SurveyWork = SurveyWork()


class Picture(_Layer):
    """An image or labels layer that no stage made."""

    type: Literal["image", "labels"] = "image"
    pixels: Part | Link
    shape: Shape
    record: Record = Record()
    placement: Placement = Placement()
    as_mask: bool = False


class Outcome(_Entry):
    """What a stage's parameters leave open, and a later version may settle otherwise."""

    scale: float | None
    model_sha256: tuple[str, ...]

    @classmethod
    def of(cls, record: Record) -> "Outcome":
        hashes = (step.model_sha256 for step in record.steps)
        return cls(scale=record.scale, model_sha256=tuple(filter(None, hashes)))


class Run(_Layer):
    """A stage applied to an earlier layer. Its result is computed anew."""

    type: Literal["run"] = "run"
    source: NonNegativeInt
    stage: str
    parameters: dict[str, Any] = {}
    models: dict[str, Part] = {}
    threshold: float = Field(THRESHOLD, gt=0, le=1)
    ink: bool = False
    outcome: Outcome | None = None


class Strokes(_Layer):
    """Labels painted over an earlier layer, such as those that teach a model."""

    type: Literal["strokes"] = "strokes"
    source: NonNegativeInt | None
    paint: Paint
    metadata: dict[str, Any] = {}
    colours: dict[int, tuple[float, float, float, float]] = {}


Layer = Annotated[Picture | Run | Strokes, Field(discriminator="type")]


class Manifest(_Entry):
    format: Literal[1] = 1
    layers: tuple[Layer, ...] = ()

    @model_validator(mode="after")
    def _sources_come_first(self) -> "Manifest":
        for place, layer in enumerate(self.layers):
            source = getattr(layer, "source", None)
            if source is not None and source >= place:
                raise ValueError(f"layer {place} comes before its source")
        return self

    @model_validator(mode="after")
    def _tiles_have_files_of_their_own(self) -> "Manifest":
        # Each mention takes a tile's memory, so a few lines could fill any machine's.
        tiles = self._tiles()
        if len(tiles) - len(set(tiles)) > _MOST_REPEATS:
            raise ValueError("it names the same tiles over and over")
        return self

    @model_validator(mode="after")
    def _pictures_have_files_of_their_own(self) -> "Manifest":
        held = [
            (layer.pixels, min(3 * prod(layer.shape), IN_MEMORY))
            for layer in self.layers
            if isinstance(layer, Picture)
        ]
        if sum(size for _, size in held) - sum(dict(held).values()) > _MOST_REPEATED_BYTES:
            raise ValueError("it names the same pictures over and over")
        return self

    def parts(self) -> set[str]:
        names = set(self._tiles())
        for layer in self.layers:
            if isinstance(layer, Run):
                names.update(layer.models.values())
            elif isinstance(layer, Picture) and isinstance(layer.pixels, str):
                names.add(layer.pixels)
        return names

    def _tiles(self) -> list[str]:
        paints = [paint for layer in self.layers for paint in layer.corrections.values()]
        paints += [layer.paint for layer in self.layers if isinstance(layer, Strokes)]
        return [name for paint in paints for _, _, name in paint.tiles]
