"""Drawings and masks, however they were saved, read as plain 8-bit planes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import cv2
import numpy as np

from napari_mural.errors import MuralError
from napari_mural.pixels import ImageLike, Pixels, Window, pixels_of, read, windows
from napari_mural.records import record_of
from napari_mural.tones import check_form, to_bytes, to_drawing

HALF = 128
"""Ink is below this, and damage is at or above it."""
_BLOCK = 1024
_UNSURE = 32
"""How far from 128 JPEG noise may carry an unsure pixel."""


@dataclass(frozen=True)
class Plane:
    """A lazy view of `source` with one channel."""

    source: Pixels
    flatten: Callable[[np.ndarray], np.ndarray]
    white: int | None = None
    """The value that stands for white, where that is not what the type suggests."""
    inverted: bool = False
    dtype: np.dtype = np.dtype(np.uint8)  # noqa: RUF009

    @property
    def shape(self) -> tuple[int, ...]:
        return self.source.shape[:2]

    def __getitem__(self, window: Window) -> np.ndarray:
        tile = read(self.source, window)
        if self.white:
            tile = _stretch(tile, self.white)
        plane = self.flatten(tile)
        return 255 - plane if self.inverted else plane


def as_drawing(image: ImageLike, subject: str = "The drawing", *, strict: bool = False) -> Plane:
    """Dark ink on white paper. With `strict`, anything that may not be a drawing is refused."""
    pixels = pixels_of(image)
    check_form(pixels, subject)
    record = record_of(image)
    if record.kind == "drawing" and pixels.dtype == np.uint8:
        return Plane(pixels, to_drawing)
    if record.kind != "photo" and record.kind != "drawing":
        raise MuralError(f"{subject} is a result of the kind {record.kind!r}: choose a drawing.")
    plane = Plane(pixels, to_drawing, _white(pixels, _peak(pixels)))
    tones = _sample_tones(plane)
    dark = tones[:HALF].sum()
    if strict and tones[64:192].sum() > 0.6:
        raise MuralError(
            f"{subject} is mostly middle tones, like a photograph: give dark lines on white paper."
        )
    if strict and 0.55 < dark <= 0.65:
        raise MuralError(
            f"{subject} is {dark:.0%} dark, so lines and paper cannot be told apart: "
            "give dark lines on white paper."
        )
    return replace(plane, inverted=bool(dark > 0.65 and (strict or tones[HALF:].any())))


def as_mask(image: ImageLike, subject: str = "The mask") -> Plane:
    """Bright damage on black. In a labels layer, every label is damage."""
    pixels = pixels_of(image)
    check_form(pixels, subject)
    kind = record_of(image).kind
    if kind == "damage" and pixels.dtype.kind == "f":
        return Plane(pixels, _brightest)
    if kind not in ("photo", "damage"):
        raise MuralError(f"{subject} is a result of the kind {kind!r}: choose a damage mask.")
    if hasattr(image, "selected_label"):
        return Plane(pixels, _brightest, 1)
    peak = _peak(pixels)
    white = _white(pixels, peak)
    if 2 <= peak < HALF and kind != "damage":
        raise MuralError(
            f"{subject} has values up to {peak:g}, which could be labels or faint chances: "
            "give damage as 255 or 1, and the rest as 0."
        )
    return Plane(pixels, _brightest, white)


def as_chance(image: ImageLike, subject: str = "The damage map") -> Plane:
    """As `as_mask`, but from 0 to 1, and without rounding a float image."""
    return replace(as_mask(image, subject), flatten=_chance, dtype=np.dtype(np.float32))


def drawing_planes(drawing: ImageLike, reference: ImageLike | None) -> list[Plane]:
    planes = [as_drawing(drawing)]
    if reference is not None:
        planes.append(as_drawing(reference, "The reference", strict=True))
        check_same_size(planes[0], planes[1])
    return planes


def damage_planes(chance: ImageLike, reference: ImageLike | None) -> list[Plane]:
    planes = [as_chance(chance)]
    if reference is not None:
        planes.append(as_mask(reference, "The reference"))
        check_same_size(planes[0], planes[1])
    return planes


def sure_and_damaged(reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which pixels of a reference mask count, and which of those are damage."""
    damaged = reference > HALF + _UNSURE
    return damaged | (reference < HALF - _UNSURE), damaged


def check_same_size(first: Pixels, second: Pixels, subject: str = "The reference") -> None:
    if first.shape[:2] != second.shape[:2]:
        ours, theirs = (f"{image.shape[1]} × {image.shape[0]}" for image in (first, second))
        raise MuralError(
            f"{subject} is {theirs} pixels but the image is {ours}: give two of the same size."
        )


def _colours(tile: np.ndarray) -> np.ndarray:
    channels = np.atleast_3d(tile)
    return channels[..., : 3 if channels.shape[2] >= 3 else 1]


def _peak(pixels: Pixels) -> float:
    """The highest colour value, or the first one found that settles the range."""
    if pixels.dtype.kind == "b" or (pixels.dtype.kind == "f" and hasattr(pixels, "dask")):
        return 1  # A lazy float image may be a model's output, too costly to compute twice.
    enough, peak = 255 if pixels.dtype == np.uint8 else 256, 0.0
    for window in windows(pixels.shape, _BLOCK):
        peak = max(peak, float(np.fmax.reduce(_colours(read(pixels, window)), axis=None)))
        if peak >= enough or (enough == 255 and peak >= HALF):
            break
    return peak


def _white(pixels: Pixels, peak: float) -> int | None:
    if pixels.dtype.kind in "ui" and peak == 1:
        return 1
    if pixels.dtype == np.uint8 or peak < 2:
        return None
    return 255 if peak <= 255 else 65535


def _stretch(tile: np.ndarray, white: int) -> np.ndarray:
    """8-bit values, from colours that run up to `white`. Alpha may keep its type's range."""
    channels = np.atleast_3d(tile)
    colours = _colours(channels)
    stretched = to_bytes(np.clip(colours / np.float32(white), 0, 1))
    if channels.shape[2] in (2, 4):
        return np.dstack([stretched, (channels[..., -1] > 0) * np.uint8(255)])
    return stretched


def _brightest(tile: np.ndarray) -> np.ndarray:
    """The strongest channel, so that red on black is as much damage as white is."""
    channels = np.atleast_3d(to_bytes(tile))
    plane = reduce(np.maximum, np.moveaxis(_colours(channels), 2, 0))
    if channels.shape[2] in (2, 4):
        return plane * (channels[..., -1] > 0)
    return plane


def _chance(tile: np.ndarray) -> np.ndarray:
    if tile.dtype.kind == "f" and tile.ndim == 2 and tile.min() >= 0 and tile.max() <= 1:
        return tile
    return _brightest(tile) / np.float32(255)


def _sample_tones(plane: Plane) -> np.ndarray:
    """The share of each grey level in up to 16 blocks, spread over the image."""
    blocks = list(windows(plane.shape, _BLOCK))
    chosen = np.random.default_rng(0).permutation(len(blocks))[:16]
    counts = sum(cv2.calcHist([plane[blocks[n]]], [0], None, [256], [0, 256]) for n in chosen)
    return np.ravel(counts) / np.sum(counts)
