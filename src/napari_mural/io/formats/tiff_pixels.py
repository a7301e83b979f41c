"""Windows of a TIFF page. No file stays open between reads, so threads share nothing."""

from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np
import tifffile

from napari_mural.io.blocks import Blocks
from napari_mural.io.limits import byte_size
from napari_mural.pixels import Pixels, Window, extent, read

Page = tifffile.TiffPage | tifffile.TiffFrame


class Segments(Blocks):
    """A page's tiles or strips, which tifffile decodes."""

    def __init__(self, path: Path, page: Page, layout: tifffile.TiffPage) -> None:
        self._planes, _, height, width, samples = layout.shaped
        block = (
            (layout.tilelength, layout.tilewidth)
            if layout.is_tiled
            else (layout.rowsperstrip, width)
        )
        super().__init__((height, width, self._planes * samples), np.dtype(layout.dtype), block)
        self._path, self._offsets, self._counts = path, page.dataoffsets, page.databytecounts
        self._decode, self._tables = layout.decode, page.jpegtables
        self._grid = (self._planes, -(-height // block[0]), -(-width // block[1]))
        if min(len(self._offsets), len(self._counts)) < prod(self._grid):
            raise ValueError("it lists too few tiles or strips for its size")

    def unpack(self, row: int, column: int) -> np.ndarray:
        planes = []
        with self._path.open("rb") as file:
            for plane in range(self._planes):
                index = int(np.ravel_multi_index((plane, row, column), self._grid))
                file.seek(self._offsets[index])
                # GIS programs leave out the tiles that lie outside the picture.
                data = file.read(self._counts[index]) if self._counts[index] else None
                segment, _, shape = self._decode(data, index, jpegtables=self._tables)
                planes.append(np.zeros(shape, self.dtype)[0] if segment is None else segment[0])
        return planes[0] if len(planes) == 1 else np.dstack(planes)


class Unpacked:
    """An uncompressed page in one piece, whose rows can be read in part."""

    def __init__(self, path: Path, page: Page, layout: tifffile.TiffPage) -> None:
        self._planes, _, height, width, self._samples = layout.shaped
        self.shape = (height, width, self._planes * self._samples)
        self.dtype = np.dtype(layout.dtype)
        self._stored = self.dtype.newbyteorder(layout.parent.byteorder)
        self._path, self._offset = path, page.dataoffsets[0]
        if self._offset + byte_size(self) > path.stat().st_size:
            raise EOFError("it ends inside the picture")

    def __getitem__(self, window: Window) -> np.ndarray:
        height, width = self.shape[:2]
        planes = np.empty((self._planes, *extent(window), self._samples), self._stored)
        step = self._samples * self.dtype.itemsize
        with self._path.open("rb", buffering=0) as file:
            for number, plane in enumerate(planes):
                for y, row in enumerate(plane, number * height + window[0].start):
                    file.seek(self._offset + (y * width + window[1].start) * step)
                    if file.readinto(row.view(np.uint8).data) != row.nbytes:
                        raise EOFError("it ends inside the picture")
        return np.dstack(list(planes)).astype(self.dtype, copy=False)


@dataclass(frozen=True)
class Channels:
    """A picture that has a page for each channel."""

    pages: list[Pixels]

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.pages[0].shape[:2], len(self.pages))

    @property
    def dtype(self) -> np.dtype:
        return self.pages[0].dtype

    def __getitem__(self, window: Window) -> np.ndarray:
        return np.dstack([read(page, window) for page in self.pages])
