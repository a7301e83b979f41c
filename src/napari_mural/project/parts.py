"""Tiles, arrays and copied files as the parts of a project."""

import re
import shutil
from collections.abc import Hashable, Mapping
from functools import partial
from pathlib import Path
from uuid import uuid4

import numpy as np
from PIL import Image

from napari_mural.errors import MuralError
from napari_mural.io.faults import reading
from napari_mural.models.taught import SUFFIX, TaughtModel
from napari_mural.pixels import Pixels, read, windows
from napari_mural.project.folder import Folder, Writer
from napari_mural.project.manifest import Paint

Tiles = Mapping[tuple[int, int], np.ndarray]


class Parts:
    """Gives each thing one name for as long as it is unchanged, so that it is written once."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.writers: dict[str, Writer] = {}
        self._names: dict[Hashable, str] = {}

    def keep_only(self, names: set[str]) -> None:
        self.writers = {name: write for name, write in self.writers.items() if name in names}
        self._names = {key: name for key, name in self._names.items() if name in names}

    def file(self, path: Path, version: Hashable) -> str:
        """A copy of a file. `version` must change whenever the file does."""
        if path.parent == self.folder.path / "parts":
            return path.name
        return self._name((path, version), _suffix(path), partial(shutil.copyfile, path))

    def taught(self, model: TaughtModel) -> str:
        return self._name(model.sha256, SUFFIX, lambda path: path.write_bytes(model.to_bytes()))

    def array(self, pixels: Pixels) -> str:
        return self._name(object(), ".npy", partial(_write_array, pixels))

    def paint(self, shape: tuple[int, int], tiles: Tiles) -> Paint:
        """Tiles must never change: they are known by their identity."""
        named = ((*corner, self._tile(tile)) for corner, tile in sorted(tiles.items()))
        return Paint(shape=shape, tiles=tuple(named))

    def adopt(self, paint: Paint, tiles: Tiles) -> None:
        """Note that `tiles` were read from the folder, so that they are not written again."""
        for top, left, name in paint.tiles:
            if (top, left) in tiles:
                self._tile(tiles[top, left], name)

    def _tile(self, tile: np.ndarray, name: str | None = None) -> str:
        return self._name(id(tile), ".png", lambda path: Image.fromarray(tile).save(path), name)

    def _name(self, key: Hashable, suffix: str, write: Writer, name: str | None = None) -> str:
        if key not in self._names:
            self._names[key] = name or uuid4().hex + suffix
            self.writers[self._names[key]] = write
        return self._names[key]


def _suffix(path: Path) -> str:
    found = re.search(r"(\.ome)?\.[a-z0-9]{1,11}$", path.name.lower())
    return found[0] if found else ".bin"


def _write_array(pixels: Pixels, path: Path) -> None:
    # Not through a memory map, which kills the process when the disk is full.
    descr = np.lib.format.dtype_to_descr(np.dtype(pixels.dtype))
    header = {"descr": descr, "fortran_order": False, "shape": tuple(map(int, pixels.shape))}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for rows, _ in windows((pixels.shape[0], 1), 1024):
            file.write(read(pixels, (rows, slice(0, pixels.shape[1]))).tobytes())


def read_array(path: Path) -> np.ndarray:
    with reading(path):
        pixels = np.lib.format.open_memmap(path, "c")
        if pixels.dtype.kind not in "buif" or pixels.ndim not in (2, 3):
            raise ValueError("not a picture")
    return pixels


def read_tiles(folder: Folder, paint: Paint, side: int) -> Tiles:
    tiles = {}
    for top, left, name in paint.tiles:
        size = (min(side, paint.shape[1] - left), min(side, paint.shape[0] - top))
        with reading(path := folder.part(name)), Image.open(path, formats=["PNG"]) as image:
            if top % side or left % side or (image.size, image.mode) != (size, "L"):
                raise MuralError("it is no tile of this project. Copy the whole folder again.")
            tiles[top, left] = np.asarray(image)
    return tiles
