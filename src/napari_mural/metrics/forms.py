"""Drawings and masks, however they were saved, read as plain 8-bit planes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import cv2
import numpy as np

from napari_mural.errors import MuralError
from napari_mural.pixels import (
    ImageLike,
    Pixels,
    Window,
    is_computed,
    is_labels,
    pixels_of,
    read,
    windows,
)
from napari_mural.records import Kind, record_of
from napari_mural.tones import check_form, clear_transparent, to_bytes, to_drawing

HALF = 128
"""Ink is below this, and damage is at or above it."""
_BLOCK = 1024
_FORMS = {"drawing": "a drawing, dark on white", "damage": "a mask, with white damage on black"}
UNSURE = 32
"""How far from 128 JPEG noise may carry an unsure pixel."""


@dataclass(frozen=True)
class Plane:
    """A lazy view of `source` with one channel."""

    source: Pixels
    flatten: Callable[[np.ndarray], np.ndarray]
    white: int | None = None
    """The value that stands for white, where that is not what the type suggests."""
    dtype: np.dtype = np.dtype(np.uint8)  # noqa: RUF009
    notes: tuple[str, ...] = ()
    """What was assumed, or looks doubtful."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.source.shape[:2]

    def __getitem__(self, window: Window) -> np.ndarray:
        tile = read(self.source, window)
        return self.flatten(_stretch(tile, self.white) if self.white else tile)


def read_drawing(image: ImageLike, subject: str = "The drawing", *, strict: bool = False) -> Plane:
    """Dark ink on white paper. With `strict`, anything that may not be a drawing is refused."""
    pixels, recorded = _checked(image, subject, "drawing")
    if recorded and pixels.dtype == np.uint8 and not strict:
        return Plane(pixels, to_drawing)
    plane = Plane(pixels, to_drawing, _white(pixels, _peak(pixels)))
    tones = sample_tones(plane)
    dark = tones[:HALF].sum()
    if tones[48:208].sum() > 2 / 3:
        return _doubt(plane, f"{subject} is mostly middle tones, like a photograph", strict)
    if strict and not (dark and tones[HALF:].any()):
        note = f"{subject} seems to hold no lines. They must be dark, on white or transparent."
        return replace(plane, flatten=_negative if dark else to_drawing, notes=(note,))
    if dark > 0.65 and tones[HALF:].any():
        note = f"{subject} has light lines on a dark ground, and was read as a negative."
        return replace(plane, flatten=_negative, notes=(note,))
    if dark > 0.55:
        return _doubt(plane, f"{subject} is {dark:.0%} dark, so its lines may be white", strict)
    return plane


def read_mask(image: ImageLike, subject: str, *, strict: bool = False) -> Plane:
    """Bright damage on black. In a labels layer, every label is damage."""
    pixels, recorded = _checked(image, subject, "damage")
    if is_labels(image):
        return Plane(pixels, _brightest, 1)
    if recorded and (pixels.dtype == np.uint16 or hasattr(pixels, "tile")):
        # The type gives a result's range. An intact wall's faint chances must not be stretched.
        return Plane(pixels, _brightest)
    peak = _peak(pixels)
    plane = Plane(pixels, _brightest, _white(pixels, peak))
    if not (recorded or peak) and pixels.shape[2:] in ((2,), (4,)):
        return replace(plane, notes=(f"{subject} is all black or transparent: no damage.",))
    if recorded or peak < 2:
        return plane
    if peak < HALF:
        raise MuralError(
            f"{subject} has values up to {peak:g}, which could be labels or faint chances: "
            "give damage as 255 or 1, and the rest as 0."
        )
    tones = sample_tones(plane)
    if tones[32:208].sum() - tones[HALF] > 0.5:
        return _doubt(plane, f"{subject} is mostly middle tones, like a photograph", strict)
    if tones[HALF + UNSURE :].sum() > 0.65:
        return replace(plane, notes=(f"{subject} is mostly white, which counts as damage.",))
    return plane


def drawing_planes(drawing: ImageLike, reference: ImageLike | None) -> list[Plane]:
    planes = [read_drawing(drawing)]
    if reference is not None:
        planes.append(read_drawing(reference, "The reference", strict=True))
        check_same_size(planes[0].shape, planes[1].shape, "The reference")
    return planes


def damage_planes(chance: ImageLike, reference: ImageLike | None) -> list[Plane]:
    planes = [replace(read_mask(chance, "The damage map"), flatten=_chance, dtype=np.dtype("f4"))]
    if reference is not None:
        planes.append(read_mask(reference, "The reference", strict=True))
        check_same_size(planes[0].shape, planes[1].shape, "The reference")
    return planes


def scored_pixels(inside: ImageLike | None, shape: tuple[int, ...]) -> Plane:
    """A boolean plane of what counts: the white of the mask `inside`, or else everything."""
    if inside is None:
        return Plane(np.broadcast_to(True, shape[:2]), np.ascontiguousarray, dtype=np.dtype(bool))
    mask = read_mask(inside, "The region", strict=True)
    check_same_size(shape, mask.shape, "The region")
    return replace(mask, flatten=lambda tile: mask.flatten(tile) >= HALF, dtype=np.dtype(bool))


def check_scored(pixels: float) -> None:
    if not pixels:
        raise MuralError("The region holds no pixel of the image: give a larger one.")


def sure_and_damaged(reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which pixels of a reference mask count, and which of those are damage."""
    damaged = reference > HALF + UNSURE
    return damaged | (reference < HALF - UNSURE), damaged


def check_same_size(shape: tuple[int, ...], other: tuple[int, ...], subject: str) -> None:
    """`subject` names the image whose shape is `other`."""
    if shape[:2] != other[:2]:
        raise MuralError(
            f"{subject} is {other[1]} × {other[0]} pixels but the image is "
            f"{shape[1]} × {shape[0]}: give two of the same size."
        )


def has_light_ground(pixels: Pixels) -> bool:
    plane = Plane(pixels, to_drawing, _white(pixels, _peak(pixels)))
    return bool(sample_tones(plane)[HALF:].sum() > 0.5)


def sample_tones(plane: Plane) -> np.ndarray:
    """The share of each grey level in up to 16 blocks, spread over the image."""
    blocks = list(windows(plane.shape, _BLOCK))
    chosen = np.random.default_rng(0).permutation(len(blocks))[:16]
    counts = sum(cv2.calcHist([plane[blocks[n]]], [0], None, [256], [0, 256]) for n in chosen)
    return np.ravel(counts) / np.sum(counts)


def _checked(image: ImageLike, subject: str, kind: Kind) -> tuple[Pixels, bool]:
    """The pixels, and whether a record vouches that they are of this kind."""
    pixels, recorded = pixels_of(image), record_of(image).kind
    check_form(pixels, subject)
    if recorded not in ("photo", kind):
        raise MuralError(f"{subject} is a result of the kind {recorded!r}: choose {_FORMS[kind]}.")
    return pixels, recorded == kind


def _doubt(plane: Plane, doubt: str, strict: bool) -> Plane:
    if strict:
        wanted = _FORMS["damage" if plane.flatten is _brightest else "drawing"]
        raise MuralError(f"{doubt}: give {wanted}.")
    return replace(plane, notes=(f"{doubt}.",))


def _negative(tile: np.ndarray) -> np.ndarray:
    return clear_transparent(255, 255 - to_drawing(tile), tile)


def _colours(tile: np.ndarray) -> np.ndarray:
    channels = np.atleast_3d(tile)
    return channels[..., : 3 if channels.shape[2] >= 3 else 1]


def _peak(pixels: Pixels) -> float:
    """The highest colour value, or the first one found that settles the range."""
    if pixels.dtype.kind == "b" or (pixels.dtype.kind == "f" and is_computed(pixels)):
        return 1  # A lazy float image may be a model's output, too costly to compute twice.
    enough, peak = HALF if pixels.dtype == np.uint8 else 256, 0.0
    for window in windows(pixels.shape, _BLOCK):
        peak = max(peak, float(np.fmax.reduce(_colours(read(pixels, window)), axis=None)))
        if peak >= enough:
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
    """The strongest channel, so that a colour on black is as much damage as white is."""
    channels = np.atleast_3d(to_bytes(tile))
    plane = channels[..., 0]
    if channels.shape[2] >= 3:
        colours = cv2.split(channels)[:3]
        plane = reduce(np.maximum, colours)
        # Dark red, a usual colour of labels, is not the grey that means unsure.
        plane |= (plane - reduce(np.minimum, colours) >= HALF) * np.uint8(255)
    if channels.shape[2] in (2, 4):
        return plane * (channels[..., -1] > 0)
    return plane


def _chance(tile: np.ndarray) -> np.ndarray:
    if tile.dtype.kind == "f" and tile.ndim == 2 and tile.min() >= 0 and tile.max() <= 1:
        return tile
    return _brightest(tile) / np.float32(255)
