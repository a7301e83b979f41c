"""PNG and JPEG, which libvips encodes from the top down."""

import errno
from concurrent.futures import wait
from dataclasses import dataclass
from html import escape
from pathlib import Path

import numpy as np

from napari_mural.io.faults import first_words
from napari_mural.io.formats.streamed import NOTE_KEY
from napari_mural.io.limits import IN_MEMORY, byte_size
from napari_mural.io.note import Note
from napari_mural.io.threads import Progress, share, thread_pool
from napari_mural.io.vips import pyvips, to_vips, vips_name
from napari_mural.pixels import Pixels, Window, read, whole
from napari_mural.tones import to_depth

_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:{key}="urn:x-{key}:1/"><{key}:note>{note}</{key}:note>'
    "</rdf:Description></rdf:RDF></x:xmpmeta>"
)


@dataclass(frozen=True)
class _Whole:
    """Pixels as whole numbers. A chance of 0.5 or more stays in the upper half of the range."""

    source: Pixels
    dtype: np.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.source.shape

    def __getitem__(self, window: Window) -> np.ndarray:
        return to_depth(read(self.source, window), self.dtype)


def write_png(path: Path, levels: list[Pixels], note: Note, progress: Progress) -> None:
    pixels = _Whole(levels[0], np.dtype("u1" if levels[0].dtype == np.uint8 else "u2"))
    image = _image(path, pixels, note, share(progress, 0, 1, 3))
    image.set_type(pyvips.GValue.gstr_type, f"png-comment-0-{NOTE_KEY}", note.text())
    # Ink on paper packs best as it is, and photographs as differences between rows.
    predictor = "up" if len(pixels.shape) == 3 or pixels.dtype == np.uint16 else "none"
    _save(image, "pngsave", path, share(progress, 1, 3, 3), compression=2, filter=predictor)


def write_jpeg(path: Path, levels: list[Pixels], note: Note, progress: Progress) -> None:
    pixels = _Whole(levels[0], np.dtype("u1"))
    image = _image(path, pixels, note, share(progress, 0, 1, 3))
    xmp = _XMP.format(key=NOTE_KEY, note=escape(note.text(), quote=False))
    image.set_type(pyvips.GValue.blob_type, "xmp-data", xmp.encode())
    _save(image, "jpegsave", path, share(progress, 1, 3, 3), Q=95, background=[255])


def _image(path: Path, pixels: Pixels, note: Note, progress: Progress) -> pyvips.Image:
    if byte_size(pixels) <= IN_MEMORY // 2:
        image = to_vips(read(pixels, whole(pixels.shape)))
    else:
        # libvips pulls its input, and can pull a large one only from a file.
        from napari_mural.io.formats.tiff_writer import write_tiff

        tiled = path.with_name("tiled.tif")
        write_tiff(tiled, [pixels], note, progress)
        image = pyvips.Image.tiffload(vips_name(tiled), access="sequential")
    per_mm = 1 / (note.record.pixel_size_mm or 25.4 / 72)
    return image.copy(xres=per_mm, yres=per_mm)


def _save(
    image: pyvips.Image, saver: str, path: Path, progress: Progress, **options: object
) -> None:
    """Encode on another thread, so that this one can report progress and take Ctrl-C."""
    percent = [0]
    image.set_progress(True)
    image.signal_connect("eval", lambda _, state: percent.__setitem__(0, state.percent))
    with thread_pool() as pool:
        saving = pool.submit(getattr(image, saver), vips_name(path), **options)
        try:
            while wait([saving], timeout=0.1).not_done:
                progress(percent[0], 100)
            saving.result()
        except pyvips.Error as error:
            raise OSError(errno.EIO, first_words(error)) from error
        finally:
            image.set_kill(True)
