"""What every format's reader reports."""

from dataclasses import dataclass
from math import isclose, isfinite

from napari_mural.errors import MuralError
from napari_mural.io.colour import Colour
from napari_mural.io.note import Note
from napari_mural.pixels import Pixels

LARGEST_TILE = 4096**2
"""Tiles of more pixels than this are too slow to decode for each window."""

_MILLIMETRES = {
    1e-6: ("nm", "nanometer"),
    1e-3: ("µm", "μm", "um", "micrometer", "micron"),
    1.0: ("mm", "millimeter"),
    10.0: ("cm", "centimeter"),
    25.4: ("in", "inch"),
    1000.0: ("m", "meter"),
}


@dataclass(frozen=True)
class Stored:
    """A file's header, and the means to get at its samples. Nothing is decoded yet."""

    levels: list[Pixels]
    """(height, width, samples), finest first."""
    colour: Colour
    random_access: bool = False
    """If not, there is one level, to be read once in whole rows from the top."""
    at_once: int = 0
    """The bytes of memory that the decoder needs, however small the window."""
    orientation: int = 1
    """As in EXIF."""
    note: Note | None = None
    pixel_size_mm: float | None = None


def pixel_size_mm(*sides: tuple[float, str | None]) -> float | None:
    """From OME's sizes along x and y. A pixel that is not square has no one size."""
    sizes = [
        size * factor
        for size, unit in sides
        for factor, names in _MILLIMETRES.items()
        if unit in names and isfinite(size) and size > 0
    ]
    return sizes[0] if len(sizes) == 2 and isclose(*sizes, rel_tol=1e-3) else None


def stack_of(count: int) -> MuralError:
    return MuralError(f"it is a stack of {count} pictures. Save the one you want as its own file.")


def camera_raw() -> MuralError:
    return MuralError(
        "it is a camera RAW file, which has no colours until it is developed. "
        "Export a 16-bit TIFF from darktable, Lightroom or the camera's software."
    )
