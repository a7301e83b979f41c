"""Refuse, before any work, an image that cannot be real or would exhaust the machine."""

import shutil
from math import prod
from pathlib import Path

from napari_mural.errors import MuralError
from napari_mural.pixels import Pixels

MAX_PIXELS = 100 * 10**9
MAX_SIDE = 10**7
"""850 metres at 300 dpi. A longer strip would fill the memory with its list of tiles alone."""
IN_MEMORY = 128 * 2**20
"""Images of up to this many bytes are simply held in memory."""

# Deflate packs at most 1032 bytes into one, so a blank 8-bit mask stays under this.
_MAX_PIXELS_PER_BYTE = 1500


def byte_size(pixels: Pixels) -> int:
    return prod(pixels.shape) * pixels.dtype.itemsize


def files_of(path: Path) -> list[Path]:
    return sorted(path.rglob("*")) if path.is_dir() else [path]


def check_size(shape: tuple[int, ...]) -> None:
    height, width = shape[:2]
    if not 0 < height * width <= MAX_PIXELS:
        raise MuralError(
            f"it claims {width} x {height} pixels, and the limit is 100 gigapixels. "
            "If the file is sound, cut it into parts."
        )
    if max(height, width) > MAX_SIDE:
        raise MuralError(
            f"it claims {width} x {height} pixels, and the limit is 10 million a side. "
            "If the file is sound, cut it into parts."
        )


def check_plausible(path: Path, shape: tuple[int, ...], unpacked: int) -> None:
    """For a file or zarr folder that cannot be read without unpacking this much."""
    if unpacked <= 10**9:
        return
    height, width = shape[:2]
    file_size = sum(file.stat().st_size for file in files_of(path))
    if unpacked > _MAX_PIXELS_PER_BYTE * file_size:
        raise MuralError(
            f"it claims {width} x {height} pixels in only {file_size} bytes. "
            "If the file is sound, save it as a tiled TIFF."
        )


def check_memory(needed: int) -> None:
    """For a piece that a decoder can only unpack at once."""
    if needed <= IN_MEMORY:
        return
    import psutil

    if needed > psutil.virtual_memory().available // 2:
        raise MuralError(
            f"it can only be unpacked in pieces of {gigabytes(needed)}, too much for this "
            "machine's memory. Save it as a tiled TIFF."
        )


def check_disk(folder: Path, needed: int, remedy: str) -> None:
    free = shutil.disk_usage(folder).free
    if needed > max(free, IN_MEMORY):
        raise MuralError(
            f"it may take {gigabytes(needed)}, and the disk has {gigabytes(free)} free. {remedy}"
        )


def gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"
