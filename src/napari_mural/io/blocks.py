"""Images that are stored as a grid of separately packed blocks."""

import shutil
import struct
from itertools import product
from pathlib import Path
from uuid import uuid4

import imagecodecs
import numpy as np

from napari_mural.errors import MuralError
from napari_mural.io.recent import TileCache
from napari_mural.pixels import (
    Pixels,
    Window,
    extent,
    overlap,
    paste,
    read,
    whole,
)

_recent = TileCache(64 * 2**20)
"""The blocks last unpacked, from any image. Neighbouring tiles share those in their halos."""


class Blocks:
    """Pixels whose windows are put together from blocks. Subclasses unpack one block."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype, block: tuple[int, int]) -> None:
        self.shape, self.dtype, self.block = shape, dtype, block
        self._identity = uuid4()
        # The last block too large to share the store, which is read again for each band of rows.
        self._large: dict[tuple[int, ...], np.ndarray] = {}

    def unpack(self, row: int, column: int) -> np.ndarray:
        """One block. At the image's edge it may be padded."""
        raise NotImplementedError

    def place(self, row: int, column: int) -> Window:
        height, width = self.block
        square = np.s_[row * height : (row + 1) * height, column * width : (column + 1) * width]
        return overlap(square, whole(self.shape))

    def __getitem__(self, window: Window) -> np.ndarray:
        result = np.empty((*extent(window), *self.shape[2:]), self.dtype)
        spans = zip(window, self.block, strict=True)
        for index in product(*(range(s.start // n, -(-s.stop // n)) for s, n in spans)):
            place = self.place(*index)
            paste(result, window, self._block(index), place)
        return result

    def _block(self, index: tuple[int, ...]) -> np.ndarray:
        block = self._large.get(index)
        if block is None:
            block = _recent.get((self._identity, index))
        if block is None:
            block = self.unpack(*index)
            if block.nbytes > _recent.budget // 2:
                self._large = {index: block}
            else:
                _recent.put((self._identity, index), block)
        return block


class TileFolder(Blocks):
    """An image as one file a tile, which any number of processes can fill at once."""

    def __init__(self, folder: Path, shape: tuple[int, ...], dtype: np.dtype, side: int) -> None:
        super().__init__(shape, dtype, (side, side))
        self.folder, self.side = folder, side

    def put(self, window: Window, tile: np.ndarray) -> None:
        if tile.shape != (*extent(window), *self.shape[2:]):
            raise MuralError(f"it got a tile of the shape {tile.shape}: check the array's chunks.")
        packed = imagecodecs.zstd_encode(np.asarray(tile, self.dtype).tobytes(), level=1)
        draft = self.folder / f"{uuid4().hex}.draft"
        draft.write_bytes(_checksum(packed) + packed)
        draft.replace(self._file(window))

    def copy(self, pixels: Pixels, window: Window) -> None:
        self.put(window, read(pixels, window))

    def holds(self, window: Window) -> bool:
        """Whether the tile is there and whole. A power cut can leave a named file half written."""
        return self._packed(window) is not None

    def unpack(self, row: int, column: int) -> np.ndarray:
        window = self.place(row, column)
        packed = self._packed(window)
        if packed is None:
            shutil.rmtree(self.folder, ignore_errors=True)
            raise MuralError(f"it has lost its tiles in {self.folder}. Open or run it again.")
        tile = np.frombuffer(imagecodecs.zstd_decode(packed), self.dtype)
        return tile.reshape(*extent(window), *self.shape[2:])

    def _file(self, window: Window) -> Path:
        return self.folder / f"{window[0].start}-{window[1].start}.tile"

    def _packed(self, window: Window) -> bytes | None:
        try:
            with self._file(window).open("rb") as file:
                checksum, packed = file.read(4), file.read()
        except FileNotFoundError:
            return None
        return packed if checksum == _checksum(packed) else None


def _checksum(data: bytes | bytearray) -> bytes:
    return struct.pack("<I", imagecodecs.deflate_crc32(data))
