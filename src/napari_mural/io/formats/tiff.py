"""Find the picture in a TIFF, BigTIFF or OME-TIFF, and what its samples mean."""

from dataclasses import replace
from functools import partial
from math import isclose, prod
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from napari_mural.errors import MuralError
from napari_mural.io.colour import INKS, Alpha, Colour, Model, many_bands
from napari_mural.io.formats.stored import LARGEST_TILE, Stored, camera_raw, pixel_size_mm, stack_of
from napari_mural.io.formats.tiff_pixels import Channels, Page, Segments, Unpacked
from napari_mural.io.limits import IN_MEMORY, check_size
from napari_mural.io.note import parse_note
from napari_mural.pixels import Pixels

_MODELS: dict[int, Model] = {
    PHOTOMETRIC.MINISWHITE: "inverted",
    PHOTOMETRIC.MINISBLACK: "grey",
    PHOTOMETRIC.RGB: "rgb",
    PHOTOMETRIC.PALETTE: "palette",
    PHOTOMETRIC.SEPARATED: "cmyk",
    PHOTOMETRIC.YCBCR: "rgb",
    PHOTOMETRIC.CIELAB: "lab",
    PHOTOMETRIC.ICCLAB: "icclab",
}
_ALPHAS: dict[int, Alpha] = {
    EXTRASAMPLE.ASSOCALPHA: "premultiplied",
    EXTRASAMPLE.UNASSALPHA: "straight",
}
_THUMBNAIL = 512
_MOST_PLANES = 10**4


def open_tiff(path: Path) -> Stored:
    with tifffile.TiffFile(path, _multifile=False) as tiff:
        first = tiff.pages.first
        check_size((first.imagelength, first.imagewidth))
        ome = _ome_fields(tiff.ome_metadata) if tiff.is_ome else None
        series = _main_series(tiff)
        page = series.keyframe
        if tiff.is_dng or page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW):
            raise camera_raw()
        levels = [_level(path, level) for level in series.levels]
        note, size = ome or (page.description, None)
        stored = Stored(
            levels,
            _colour(page, levels[0].shape[2]),
            random_access=True,
            orientation=int(page.tags.valueof("Orientation", 1)),
            note=parse_note(note),
            pixel_size_mm=size,
        )
        if page.is_final:
            return stored
        # tifffile unpacks a tile or strip at once, while libtiff can go through a strip by rows.
        at_once = max(map(_segment_bytes, series.levels))
        if at_once > IN_MEMORY and not page.is_tiled and _suits_libtiff(page, levels[0]):
            return _through_libtiff(path, page, stored)
        if page.is_tiled and page.tilelength * page.tilewidth <= LARGEST_TILE:
            return replace(stored, at_once=at_once)
        return replace(stored, levels=levels[:1], random_access=False, at_once=at_once)


def _main_series(tiff: tifffile.TiffFile) -> tifffile.TiffPageSeries:
    """The largest picture, if all others are thumbnails, masks or smaller copies of it."""
    main, *others = sorted(tiff.series, key=lambda series: -prod(_size(series)))
    height, width = _size(main)
    for other in others:
        rows, columns = _size(other)
        smaller = rows * columns < height * width
        copy = isclose(rows * width, columns * height, rel_tol=0.02)
        minor = smaller and (copy or max(rows, columns) <= _THUMBNAIL)
        if not (minor or other.keyframe.is_reduced or other.keyframe.is_mask):
            raise stack_of(len(tiff.series))
    extra = {a: n for a, n in zip(main.axes, main.shape, strict=True) if a not in "YXS" and n > 1}
    if set(extra) == {"C"} and (extra["C"] != 3 or main.keyframe.samplesperpixel > 1):
        raise many_bands(extra["C"] * main.keyframe.samplesperpixel)
    if set(extra) - {"C"}:
        raise stack_of(prod(extra.values()))
    return main


def _size(series: tifffile.TiffPageSeries) -> tuple[int, int]:
    return series.keyframe.imagelength, series.keyframe.imagewidth


def _level(path: Path, series: tifffile.TiffPageSeries) -> Pixels:
    check_size(_size(series))
    pages = [_page(path, page) for page in series]
    return pages[0] if len(pages) == 1 else Channels(pages)


def _page(path: Path, page: Page | None) -> Pixels:
    if page is None:
        raise MuralError("it keeps some of its pixels in other files. Export it as one file.")
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
    if max(ends) > path.stat().st_size:
        raise EOFError("it ends inside the picture")
    layout = page.keyframe
    assert layout is not None
    if layout.dtype is None or layout.dtype.kind not in "buif":
        raise MuralError("it holds samples that are not colours. Export it in 8 or 16 bits.")
    if layout.compression not in tifffile.TIFF.DECOMPRESSORS:
        raise MuralError("it has a rare compression. Save it with LZW, ZIP or none.")
    return (Unpacked if layout.is_final else Segments)(path, page, layout)


def _colour(page: tifffile.TiffPage, samples: int) -> Colour:
    model = _MODELS.get(page.photometric)
    # Only JPEG's decoder turns YCbCr into RGB.
    jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    if model is None or (page.photometric == PHOTOMETRIC.YCBCR and not jpeg):
        raise MuralError("it is in a rare colour space. Export it as RGB.")
    has_alpha = bool(page.extrasamples) and page.extrasamples[-1] in _ALPHAS
    if model == "grey" and samples - has_alpha == 3:
        model = "rgb"
    spare = samples - INKS[model]
    extras = page.extrasamples[-spare:] if spare else ()
    # One channel beside the colours that is not called alpha is a saved selection or infrared.
    if spare < 0 or spare - has_alpha > (INKS[model] > 1):
        raise many_bands(samples)
    palette = None
    if model == "palette" and page.colormap is not None:
        # The standard asks for 16 bits, yet some programs write 8.
        palette = (page.colormap.T >> (8 if page.colormap.max() > 255 else 0)).astype(np.uint8)
    alpha = _ALPHAS.get(extras[0]) if extras else None
    return Colour(model, alpha, page.iccprofile, int(np.max(page.bitspersample)), palette)


def _segment_bytes(series: tifffile.TiffPageSeries) -> int:
    return 2 * prod(series.keyframe.chunks) * series.dtype.itemsize


def _suits_libtiff(page: tifffile.TiffPage, finest: Pixels) -> bool:
    """One page of plain grey or RGB, in a compression that every build of libtiff has."""
    common = (COMPRESSION.LZW, COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE, COMPRESSION.PACKBITS)
    plain = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
    return plain and page.compression in common and not isinstance(finest, Channels)


def _through_libtiff(path: Path, page: tifffile.TiffPage, stored: Stored) -> Stored:
    from napari_mural.io.formats.streamed import Rows, stored_rows
    from napari_mural.io.vips import pyvips, vips_name

    rows = Rows(partial(pyvips.Image.tiffload, vips_name(path), page=page.index, unlimited=True))
    return replace(stored, levels=[rows], colour=stored_rows(rows).colour, random_access=False)


def _ome_fields(xml: str | None) -> tuple[str | None, float | None]:
    """The first image's description and pixel size."""
    root = ElementTree.fromstring(xml or "")
    for image in root.iterfind("{*}Image/{*}Pixels"):
        # tifffile makes a list of every plane that is claimed, before it looks for any.
        planes = prod(int(image.get(f"Size{axis}", 1)) for axis in "CZT")
        if planes > _MOST_PLANES:
            raise stack_of(planes)
    pixels = root.find("{*}Image/{*}Pixels")
    given = {} if pixels is None else pixels.attrib
    sides = [
        (float(given.get(f"PhysicalSize{axis}", 0)), given.get(f"PhysicalSize{axis}Unit", "µm"))
        for axis in "XY"
    ]
    return root.findtext("{*}Image/{*}Description"), pixel_size_mm(*sides)
