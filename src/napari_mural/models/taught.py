"""A damage model that was taught from strokes, and its file. Nothing here needs torch."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, Field
from safetensors import SafetensorError

from napari_mural.errors import MuralError
from napari_mural.io.workspace import draft_of
from napari_mural.models.weights import FORMAT, HEADER_KEY, Weights, read_header

DAMAGE = "damage"
SUFFIX = ".safetensors"
MOST_CLASSES = 32
COLOUR_CHANNELS, DEEP_CHANNELS = 13, 32
_MOST_CENTRES = 1024
_MOST_BYTES = 2**28
_VERSION = 1


@dataclass(frozen=True, eq=False)
class Head:
    """One class's logit, from a pixel's likeness to a few centres, and from the network's logit.

    All are float32. A pixel's place is `(colour * gain, deep @ projection) - origin`.
    """

    gain: np.ndarray
    projection: np.ndarray
    origin: np.ndarray
    centres: np.ndarray
    votes: np.ndarray
    """(2, centres): what each centre adds through the narrow kernel, and through the wide one."""
    prior: np.ndarray
    """The factor on the network's logit, and a constant."""

    def is_sound(self) -> bool:
        count, width = len(self.centres), COLOUR_CHANNELS + DEEP_CHANNELS
        shapes = [(COLOUR_CHANNELS,), (len(self.projection), DEEP_CHANNELS), (width,)]
        shapes += [(count, width), (2, count), (2,)]
        return 0 < count <= _MOST_CENTRES and all(
            array.shape == shape and array.dtype == np.float32 and (abs(array) < 1e9).all()
            for array, shape in zip(vars(self).values(), shapes, strict=True)
        )


class _Contents(BaseModel):
    version: Literal[1]
    scale: float = Field(ge=0.5, le=16, multiple_of=0.25)
    heads: list[Annotated[str, Field(min_length=1, max_length=100, pattern=r"^\P{Cc}+$")]] = Field(
        min_length=1, max_length=MOST_CLASSES + 1
    )


@dataclass(frozen=True, eq=False, repr=False)
class TaughtModel:
    """What `teach_damage` gives. It holds its own copy of the network, so it outlives upgrades."""

    base: Weights
    scale: float
    """The scale that it was taught at, and runs at unless told otherwise."""
    heads: Mapping[str, Head]
    """By class. With none for damage, the network alone maps that."""

    def __repr__(self) -> str:
        return f"<TaughtModel of {', '.join([DAMAGE, *self.classes])}, at scale {self.scale:g}>"

    @property
    def classes(self) -> list[str]:
        """The user's own classes: each is a `kind` for `detect_damage`."""
        return [name for name in self.heads if name != DAMAGE]

    @cached_property
    def sha256(self) -> str:
        """The hash of the file that `save` writes."""
        return hashlib.sha256(self.to_bytes()).hexdigest()

    def to_bytes(self) -> bytes:
        tensors = {"base": np.frombuffer(self.base.read(), np.uint8)}
        for index, head in enumerate(self.heads.values()):
            tensors |= {f"{index}.{name}": array for name, array in asdict(head).items()}
        contents = {"version": _VERSION, "scale": float(self.scale), "heads": list(self.heads)}
        header = {"format": FORMAT, "task": DAMAGE, "preset": self.base.preset, "taught": contents}
        return safetensors.numpy.save(tensors, {HEADER_KEY: json.dumps(header)})

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a .safetensors file. It appears only once it is whole."""
        path = Path(path).expanduser()
        if path.suffix.lower() != SUFFIX or path.is_dir():
            raise MuralError(f"{path}: a model is saved as a file whose name ends in {SUFFIX}.")
        with draft_of(path) as draft:
            if path.exists() and not overwrite:
                raise MuralError("it already exists. Choose another name, or overwrite=True.")
            draft.write_bytes(self.to_bytes())


@lru_cache(4)
def taught_in(weights: Weights) -> TaughtModel | None:
    """The taught model in a checked file, or None if that holds a plain network."""
    file = weights.file
    contents = read_header(file).get("taught")
    if contents is None:
        return None
    try:
        if contents["version"] > _VERSION:
            raise MuralError(f"{file} was saved by a newer napari-mural: upgrade to open it.")
        if file.stat().st_size <= _MOST_BYTES and (model := _parse(weights, _Contents(**contents))):
            return model
    except MuralError:
        raise
    except (SafetensorError, KeyError, TypeError, ValueError):
        pass
    raise MuralError(f"{file} is not a whole taught model: teach it and save it again.")


def _parse(weights: Weights, contents: _Contents) -> TaughtModel | None:
    tensors = safetensors.numpy.load(weights.read())
    heads = {
        name: Head(*(tensors[f"{index}.{part.name}"] for part in fields(Head)))
        for index, name in enumerate(contents.heads)
    }
    data = tensors["base"].tobytes()
    if not (data and all(head.is_sound() for head in heads.values())):
        return None
    base = replace(weights, sha256=hashlib.sha256(data).hexdigest(), data=data)
    return TaughtModel(base, contents.scale, heads)
