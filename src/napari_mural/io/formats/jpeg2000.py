"""JPEG 2000, tile by tile.

imagecodecs decodes only whole files. Tiles are coded apart, so each is handed over as a file of
its own: the same header, with the image's bounds set to the tile's (ITU-T T.800, annex A).
"""

from collections.abc import Iterator
from math import prod
from pathlib import Path
from struct import Struct, pack, unpack, unpack_from
from typing import BinaryIO

import imagecodecs
import numpy as np

from napari_mural.errors import MuralError
from napari_mural.io.blocks import Blocks
from napari_mural.io.colour import Colour
from napari_mural.io.formats.stored import LARGEST_TILE, Stored
from napari_mural.pixels import extent

_SOC, _SOT, _EOC = b"\xff\x4f", b"\xff\x90", b"\xff\xd9"
_INDEXES, _SHARED_HEADERS = (b"\xff\x55", b"\xff\x57"), b"\xff\x60"
_GRID = Struct(">8I")
"""In SIZ: the image's end and start, then the tiles' size and start, each as x, y."""
_CMYK = 12


class _Tiles(Blocks):
    def __init__(self, path: Path, file: BinaryIO, boxes: dict[bytes, bytes]) -> None:
        self._path, self._boxes = path, boxes
        file.read(len(_SOC))
        size, *others = _segments(file)
        right, bottom, left, top, across, down, *origin = _GRID.unpack_from(size, 6)
        channels, depth = unpack_from(">HB", size, 38)
        if depth > 15 or b"pclr" in boxes or any(s[:2] == _SHARED_HEADERS for s in others):
            raise MuralError("it is a rare kind of JPEG 2000. Export it as a TIFF.")
        self.bits = depth + 1
        self._size, self._header = size, b"".join(s for s in others if s[:2] not in _INDEXES)
        self._parts = _tile_parts(file, path.stat().st_size)
        self._columns = -(-(right - origin[0]) // across)
        if len(self._parts) != self._columns * -(-(bottom - origin[1]) // down):
            raise EOFError("it lacks tiles")
        # Tiles that do not start at the image's corner are no plain grid, and are decoded together.
        self._apart = [left, top] == origin
        shape = (bottom - top, right - left, channels)
        block = (min(down, shape[0]), min(across, shape[1])) if self._apart else shape[:2]
        super().__init__(shape, np.dtype("u1" if self.bits <= 8 else "u2"), block)

    def unpack(self, row: int, column: int) -> np.ndarray:
        size, place = bytearray(self._size), self.place(row, column)
        tiles = list(self._parts)
        if self._apart:
            _, _, left, top, across, down, _, _ = _GRID.unpack_from(size, 6)
            start = (left + place[1].start, top + place[0].start)
            end = (left + place[1].stop, top + place[0].stop)
            _GRID.pack_into(size, 6, *end, *start, across, down, *start)
            tiles = [row * self._columns + column]
        stream = [_SOC, bytes(size), self._header]
        with self._path.open("rb") as file:
            for tile in tiles:
                for offset, length in self._parts[tile]:
                    file.seek(offset)
                    part = file.read(length)
                    stream += [part[:4], pack(">H", 0 if self._apart else tile), part[6:]]
        data = self._wrapping(*extent(place)) + b"".join(stream) + _EOC
        return np.atleast_3d(imagecodecs.jpeg2k_decode(data, planar=False))

    def _wrapping(self, height: int, width: int) -> bytes:
        """The JP2 boxes that tell the decoder the colour space and the order of the channels."""
        if not self._boxes:
            return b""
        inner = self._boxes | {b"ihdr": pack(">II", height, width) + self._boxes[b"ihdr"][8:]}
        header = b"".join(map(_box, inner, inner.values()))
        opening = _box(b"jP  ", b"\r\n\x87\n") + _box(b"ftyp", b"jp2 \0\0\0\0jp2 ")
        return opening + _box(b"jp2h", header) + b"\0\0\0\0jp2c"


def open_jpeg2000(path: Path) -> Stored:
    with path.open("rb") as file:
        bare = file.read(2) == _SOC
        file.seek(0)
        boxes = {} if bare else _header_boxes(file)
        tiles = _Tiles(path, file, boxes)
    described = boxes.get(b"colr", b"\1\0\0")
    profile = described[3:] if described[0] > 1 else None
    if described[3:] == pack(">I", _CMYK) or (profile or b"")[16:20] == b"CMYK":
        colour = Colour("cmyk", None, profile, tiles.bits)
    else:
        colour = Colour.of_channels(tiles.shape[2], profile, tiles.bits)
    # OpenJPEG works in 32 bits a sample.
    at_once = 6 * prod(tiles.block) * tiles.shape[2]
    return Stored([tiles], colour, prod(tiles.block) <= LARGEST_TILE, at_once)


def _box(name: bytes, content: bytes) -> bytes:
    return pack(">I", 8 + len(content)) + name + content


def _header_boxes(file: BinaryIO) -> dict[bytes, bytes]:
    """The boxes that describe the picture. Leaves `file` at the codestream."""
    boxes: dict[bytes, bytes] = {}
    while True:
        length, name = unpack(">I4s", file.read(8))
        length = unpack(">Q", file.read(8))[0] - 16 if length == 1 else length - 8
        if name == b"jp2c":
            return boxes
        if length < 0:
            raise EOFError("it has no picture")
        if name in (b"ihdr", b"colr", b"cdef", b"pclr"):
            boxes.setdefault(name, file.read(length))
        elif name != b"jp2h":
            file.seek(length, 1)


def _segments(file: BinaryIO) -> Iterator[bytes]:
    """The main header's marker segments, SIZ first. Leaves `file` at the first tile."""
    while (start := file.read(4))[:2] != _SOT:
        yield start + file.read(max(unpack(">2sH", start)[1] - 2, 0))
    file.seek(-4, 1)


def _tile_parts(file: BinaryIO, file_size: int) -> dict[int, list[tuple[int, int]]]:
    """For each tile, the offset and length of its parts."""
    parts: dict[int, list[tuple[int, int]]] = {}
    offset = file.tell()
    while (start := file.read(10))[:2] == _SOT:
        tile, length = unpack(">4xHI", start)
        # The last part may give no length, and then runs to the end.
        length = length or file_size - len(_EOC) - offset
        parts.setdefault(tile, []).append((offset, length))
        offset = file.seek(offset + max(length, len(start)))
    if start[:2] != _EOC:
        raise EOFError("it ends inside the picture")
    return parts
