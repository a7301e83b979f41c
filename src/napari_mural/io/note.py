"""The note that carries a result's record inside its file."""

from typing import Literal

from pydantic import BaseModel, ValidationError

from napari_mural.errors import MuralError
from napari_mural.records import Record

_OPENING = '{"napari_mural":'


class Note(BaseModel, frozen=True):
    napari_mural: Literal[1] = 1
    """The version of this format."""
    size: tuple[int, int]
    """The height and width that the record was written for."""
    record: Record
    job: str | None = None
    """A hash of the input, parameters and weights, where they settle the pixels."""

    def text(self) -> str:
        """JSON in ASCII, which every format's text field can hold."""
        return self.model_dump_json(ensure_ascii=True)

    def record_for(self, shape: tuple[int, ...]) -> Record:
        # Image editors keep text fields when they resize a picture.
        if sorted(shape[:2]) == sorted(self.size):
            return self.record
        return self.record.model_copy(update={"pixel_size_mm": None, "scale": None})


def parse_note(text: str | None) -> Note | None:
    """The note in a text field, which may just as well hold someone's caption."""
    if not (isinstance(text, str) and text.startswith(_OPENING)):
        return None
    try:
        return Note.model_validate_json(text)
    except ValidationError:
        raise MuralError(
            "it holds a napari-mural record that is damaged or from a later version. "
            "Upgrade napari-mural, or export the picture without metadata."
        ) from None
