"""Tiled TIFF, and OME-TIFF with a pyramid."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from napari_mural.io.limits import byte_size
from napari_mural.io.note import Note
from napari_mural.io.pyramid import SIDE
from napari_mural.io.threads import WORKERS, Progress
from napari_mural.pixels import Pixels, read, windows
from napari_mural.version import __version__


def write_tiff(path: Path, levels: list[Pixels], note: Note, progress: Progress) -> None:
    _write(path, levels, note, progress, ome=False, description=note.text(), metadata=None)


def write_ome_tiff(path: Path, levels: list[Pixels], note: Note, progress: Progress) -> None:
    metadata: dict[str, Any] = {"axes": "YXS"[: len(levels[0].shape)], "Description": note.text()}
    if size := note.record.pixel_size_mm:
        for axis in "XY":
            metadata |= {f"PhysicalSize{axis}": size, f"PhysicalSize{axis}Unit": "mm"}
    _write(path, levels, note, progress, ome=True, metadata=metadata, subifds=len(levels) - 1)


def _write(
    path: Path, levels: list[Pixels], note: Note, progress: Progress, *, ome: bool, **first: Any
) -> None:
    total = sum(1 for level in levels for _ in windows(level.shape, SIDE))
    done = iter(range(total))

    def tiles(level: Pixels) -> Iterator[np.ndarray]:
        for window in windows(level.shape, SIDE):
            progress(next(done), total)
            yield read(level, window)

    finest, size = levels[0], note.record.pixel_size_mm
    channels = finest.shape[2] if len(finest.shape) == 3 else 1
    # Offsets in a classic TIFF end at 4 GiB, and noise does not shrink.
    big = sum(map(byte_size, levels)) > 3.5 * 2**30
    with tifffile.TiffWriter(path, bigtiff=big, ome=ome) as tiff:
        for depth, level in enumerate(levels):
            per_cm = (
                Fraction(10 / size / 2**depth).limit_denominator(10**4) if size else Fraction(1)
            )
            tiff.write(
                tiles(level),
                shape=level.shape,
                dtype=level.dtype,
                # A side that the picture does not fill is cut to the next multiple of 16.
                tile=tuple(min(SIDE, -(-side // 16) * 16) for side in level.shape[:2]),
                photometric="rgb" if channels > 2 else "minisblack",
                planarconfig="contig" if channels > 1 else None,
                extrasamples=None if channels % 2 else ["unassalpha"],
                compression="adobe_deflate",
                compressionargs={"level": 1},
                predictor=channels > 2 and level.dtype.kind == "u",
                resolution=(per_cm.as_integer_ratio(),) * 2,
                resolutionunit="centimeter" if size else "none",
                software=f"napari-mural {__version__}",
                maxworkers=WORKERS,
                buffersize=2**24,
                **(first if depth == 0 else {"subfiletype": 1, "metadata": None}),
            )
