"""What an image is and how it was made. A record follows its array, layer or file."""

import weakref
from typing import Any, Literal, TypeVar

from pydantic import BaseModel

from napari_mural.version import __version__

METADATA_KEY = "napari_mural"
"""Where a layer's metadata holds `Record.model_dump()`."""

Kind = Literal["photo", "enhanced", "drawing", "damage", "heatmap"]
T = TypeVar("T")


class Step(BaseModel, frozen=True, protected_namespaces=()):
    """One stage that was applied."""

    stage: str
    parameters: dict[str, Any]
    model_sha256: str | None = None
    version: str = __version__


class Record(BaseModel, frozen=True):
    kind: Kind = "photo"
    source: str | None = None
    """The name of the original file or layer. Never a whole path: results get passed on."""
    pixel_size_mm: float | None = None
    scale: float | None = None
    """Image pixels per working pixel, which the next stage takes over."""
    generated: bool = False
    """Whether software proposed the content, and no person drew it."""
    steps: tuple[Step, ...] = ()


_records: dict[int, Record] = {}


def remember(array: T, record: Record) -> T:
    """Tie `record` to this very array object, for as long as it lives."""
    _records[id(array)] = record
    weakref.finalize(array, _records.pop, id(array), None)
    return array


def record_of(image: Any) -> Record:
    """The record of an array or layer. An image that has none counts as a photograph."""
    if not hasattr(image, "as_layer_data_tuple"):
        return _records.get(id(image), Record())
    if METADATA_KEY in image.metadata:
        return Record.model_validate(image.metadata[METADATA_KEY])
    record = record_of(image.data)
    return record.model_copy(update={"source": record.source or image.name})
