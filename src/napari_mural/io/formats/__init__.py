"""Which format a file has. Reading goes by content, writing by suffix."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from napari_mural.errors import MuralError
from napari_mural.io.formats.stored import Stored, camera_raw
from napari_mural.io.note import Note
from napari_mural.io.threads import Progress
from napari_mural.pixels import Pixels

READ_SUFFIXES = (
    *(".tif", ".tiff", ".btf", ".tf8", ".ptif", ".zarr", ".png", ".jpg", ".jpeg", ".jpe", ".jfif"),
    *(".webp", ".bmp", ".jp2", ".j2k", ".j2c", ".jpf", ".jpx"),
)
RAW_SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".fff", ".iiq", ".nef", ".nrw", ".orf"),
    *(".pef", ".raf", ".rw2", ".srw", ".x3f"),
)
UNREAD_SUFFIXES = (*RAW_SUFFIXES, ".avif", ".exr", ".gif", ".heic", ".heif", ".jxl", ".psb", ".psd")
"""Pictures that a batch should not pass over in silence."""

_READERS = {
    (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"): ("tiff", "open_tiff"),
    (b"\x89PNG",): ("streamed", "open_png"),
    (b"\xff\xd8\xff",): ("streamed", "open_jpeg"),
    (b"RIFF",): ("streamed", "open_webp"),
    (b"BM",): ("bmp", "open_bmp"),
    (b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51"): ("jpeg2000", "open_jpeg2000"),
}
_WRITERS = {
    ".ome.tif": ("tiff_writer", "write_ome_tiff"),
    ".ome.tiff": ("tiff_writer", "write_ome_tiff"),
    ".ome.zarr": ("ome_zarr", "write_zarr"),
    ".zarr": ("ome_zarr", "write_zarr"),
    ".tif": ("tiff_writer", "write_tiff"),
    ".tiff": ("tiff_writer", "write_tiff"),
    ".png": ("streamed_writer", "write_png"),
    ".jpg": ("streamed_writer", "write_jpeg"),
    ".jpeg": ("streamed_writer", "write_jpeg"),
}
WRITE_SUFFIXES = tuple(_WRITERS)
PYRAMID_SUFFIXES = (".ome.tif", ".ome.tiff", ".ome.zarr", ".zarr")

Writer = Callable[[Path, list[Pixels], Note, Progress], None]


def open_stored(path: Path) -> Stored:
    if path.is_dir():
        if not is_zarr(path):
            raise MuralError("it is a folder, and not an OME-Zarr one. Choose an image in it.")
        return _function("ome_zarr", "open_zarr")(path)
    with path.open("rb") as file:
        start = file.read(16)
    if path.suffix.lower() in RAW_SUFFIXES:
        raise camera_raw()
    for signatures, reader in _READERS.items():
        if start.startswith(signatures):
            return _function(*reader)(path)
    if not start:
        raise MuralError("it is empty. Copy or export it again.")
    raise MuralError(
        "it is not a TIFF, PNG, JPEG, JPEG 2000, WebP or BMP image. Export it as one of those."
    )


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zgroup", ".zarray"))


def write_suffix(path: Path) -> str:
    for suffix in WRITE_SUFFIXES:
        if path.name.lower().endswith(suffix):
            return suffix
    raise MuralError("it needs a name that ends in .png, .tif, .ome.tif, .ome.zarr or .jpg.")


def writer_for(suffix: str) -> Writer:
    return _function(*_WRITERS[suffix])


def _function(module: str, name: str) -> Callable:
    """Each format's library is imported only when a file needs it."""
    return getattr(import_module(f"{__name__}.{module}"), name)
