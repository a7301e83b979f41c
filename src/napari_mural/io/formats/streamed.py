"""PNG, JPEG and WebP, which libvips decodes from the top down."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from html import unescape
from pathlib import Path
from typing import Any

import numpy as np

from napari_mural.io.colour import Colour
from napari_mural.io.formats.jpeg_gaps import check_no_gaps
from napari_mural.io.formats.stored import Stored, stack_of
from napari_mural.io.limits import byte_size
from napari_mural.io.note import parse_note
from napari_mural.io.vips import pyvips, vips_name
from napari_mural.pixels import Window, extent

NOTE_KEY = "napari-mural"
"""The keyword of the note in a PNG, and its prefix in a JPEG's XMP."""

_TYPES = {"uchar": "u1", "ushort": "u2", "float": "f4", "double": "f8"}
_ROWS_AT_ONCE = 16
# Cameras and scanners provoke these warnings from libjpeg with sound pictures.
_HARMLESS = ("Invalid SOS parameters", "unknown JFIF revision", "Unknown Adobe color transform")


class Rows:
    """A picture to be read once, in whole rows from the top."""

    def __init__(
        self, load: Callable[..., pyvips.Image], check: Callable[[], None] = lambda: None
    ) -> None:
        self.image = load(access="sequential", fail_on="warning")
        self.shape = (self.image.height, self.image.width, self.image.bands)
        self.dtype = np.dtype(_TYPES[self.image.format])
        self._load, self._check = load, check
        self._region: pyvips.Region | None = None

    def field(self, name: str) -> Any:
        return self.image.get(name) if self.image.get_typeof(name) else None

    def __getitem__(self, window: Window) -> np.ndarray:
        if self._region is None:
            self._check()
            self._region = pyvips.Region.new(self.image)
        try:
            return self._fetch(self._region, window)
        except pyvips.Error as error:
            if not _is_harmless(error.detail):
                raise
        self._region = pyvips.Region.new(self._load(access="sequential", fail_on="error"))
        return self._fetch(self._region, window)

    def _fetch(self, region: pyvips.Region, window: Window) -> np.ndarray:
        band = np.empty((*extent(window), self.shape[2]), self.dtype)
        for top in range(0, len(band), _ROWS_AT_ONCE):
            rows = band[top : top + _ROWS_AT_ONCE]
            data = region.fetch(0, window[0].start + top, self.shape[1], len(rows))
            rows[:] = np.frombuffer(data, self.dtype).reshape(rows.shape)
        return band


def _is_harmless(warning: str) -> bool:
    # Padding between the header's segments does no harm. Inside the picture it means lost bits.
    padded = "extraneous bytes" in warning and "marker 0xd" not in warning.replace("0xdb", "")
    return padded or any(words in warning for words in _HARMLESS)


def open_png(path: Path) -> Stored:
    rows = Rows(partial(pyvips.Image.pngload, vips_name(path)))
    with path.open("rb") as file:
        _, animated, rest = file.read(4096).partition(b"\0\0\0\x08acTL")
    if animated and (frames := int.from_bytes(rest[:4])) > 1:
        raise stack_of(frames)
    # libvips numbers a PNG's texts.
    names = [name for name in rows.image.get_fields() if name.endswith(f"-{NOTE_KEY}")]
    return stored_rows(rows, rows.field(names[0]) if names else None)


def open_jpeg(path: Path) -> Stored:
    rows = Rows(partial(pyvips.Image.jpegload, vips_name(path)), check=partial(check_no_gaps, path))
    xmp = (rows.field("xmp-data") or b"").decode(errors="replace")
    found = re.search(f"<{NOTE_KEY}:note>([^<]*)", xmp)
    return stored_rows(rows, unescape(found[1]) if found else None)


def open_webp(path: Path) -> Stored:
    rows = Rows(partial(pyvips.Image.webpload, vips_name(path)))
    if (rows.field("n-pages") or 1) > 1:
        raise stack_of(rows.field("n-pages"))
    return replace(stored_rows(rows), at_once=3 * byte_size(rows))


def stored_rows(rows: Rows, note: str | None = None) -> Stored:
    profile = rows.field("icc-profile-data")
    if rows.image.interpretation == "cmyk":
        colour = Colour("cmyk", "straight" if rows.shape[2] > 4 else None, profile)
    else:
        colour = Colour.of_channels(rows.shape[2], profile)
    return Stored(
        [rows],
        colour,
        # An interlaced PNG or progressive JPEG has no row finished before its last pass.
        at_once=2 * byte_size(rows) if rows.field("interlaced") else 0,
        orientation=rows.field("orientation") or 1,
        note=parse_note(note),
    )
