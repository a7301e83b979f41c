"""BMP, which Pillow decodes at once."""

from functools import cached_property
from math import prod
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.BmpImagePlugin import BmpImageFile

from napari_mural.io.colour import Colour
from napari_mural.io.formats.stored import Stored
from napari_mural.pixels import Window, extent


class _Bitmap:
    dtype = np.dtype(np.uint8)

    def __init__(self, path: Path) -> None:
        # Not Image.open, which refuses anything past 179 megapixels.
        with BmpImageFile(path) as header:
            self._mode = "RGBA" if header.mode == "RGBA" else "RGB"
            self.shape = (header.height, header.width, len(self._mode))
        self._path = path

    @cached_property
    def _image(self) -> BmpImageFile:
        with self._path.open("rb") as file:
            image = BmpImageFile(file)
            image.load()
        return image

    def __getitem__(self, window: Window) -> np.ndarray:
        rows = Image.new(self._image.mode, extent(window)[::-1])
        rows.paste(self._image, (-window[1].start, -window[0].start))
        if self._image.mode == "P":
            rows.putpalette(self._image.getpalette() or [])
        return np.asarray(rows.convert(self._mode))


def open_bmp(path: Path) -> Stored:
    bitmap = _Bitmap(path)
    return Stored([bitmap], Colour.of_channels(bitmap.shape[2]), at_once=4 * prod(bitmap.shape[:2]))
