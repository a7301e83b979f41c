"""Bring any grey, colour, transparent, 16-bit or float tile to 8 bits."""

import cv2
import numpy as np

from napari_mural.errors import MuralError
from napari_mural.pixels import Pixels

FILL_RADIUS = 12


def check_form(pixels: Pixels, subject: str) -> None:
    shape = pixels.shape
    if not (len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)) or not all(
        n > 0 for n in shape
    ):
        raise MuralError(
            f"{subject} has the shape {shape}: give one picture as (height, width), "
            "or with up to 4 channels last."
        )
    if pixels.dtype.kind not in "buif":
        raise MuralError(f"{subject} holds {pixels.dtype} values: give integers or floats.")


def may_be_transparent(pixels: Pixels) -> bool:
    return pixels.shape[2:] in ((2,), (4,)) or pixels.dtype.kind == "f"


def to_bytes(tile: np.ndarray) -> np.ndarray:
    return to_depth(tile, np.dtype(np.uint8))


def to_depth(tile: np.ndarray, dtype: np.dtype, bits: int | None = None) -> np.ndarray:
    """8-bit or 16-bit values, from a tile that uses all of its bits or just `bits`.

    The type alone decides the range, so that every tile gets the same one.
    """
    kind, top = tile.dtype.kind, np.iinfo(dtype).max
    if kind == "b":
        return tile.astype(dtype) * dtype.type(top)
    if kind == "u" and tile.dtype.itemsize <= 2:
        white = 2 ** (bits or 8 * tile.dtype.itemsize) - 1
        if white == top:
            return tile.astype(dtype, copy=False)
    else:
        # Resampling and sharpening overshoot a float image's range a little.
        white, lowest, highest = (1, -0.5, 2) if kind == "f" else (255, 0, 255)
        tile = np.nan_to_num(tile)
        if tile.min() < lowest or tile.max() > highest:
            raise MuralError(
                f"The image holds {tile.dtype} values from {tile.min():g} to {tile.max():g}: "
                f"rescale them to 0..{white}, or convert to uint8 or uint16."
            )
    return (tile.clip(0, white).astype(np.float32) * (top / white)).round().astype(dtype)


def opacity(tile: np.ndarray) -> np.ndarray | None:
    """Which pixels hold picture, or None if all do. NaN counts as transparent."""
    tile = np.atleast_3d(tile)
    solid = to_bytes(tile[..., -1]) > 0 if tile.shape[2] in (2, 4) else None
    if tile.dtype.kind == "f" and np.isnan(tile).any():
        known = ~np.isnan(tile).any(axis=2)
        solid = known if solid is None else solid & known
    return None if solid is None or solid.all() else solid


def to_rgb(tile: np.ndarray, radius: int = FILL_RADIUS) -> np.ndarray:
    """8-bit RGB. Transparent parts take the colours beside them, so their border is no edge."""
    channels = np.atleast_3d(tile)
    colour = to_bytes(channels[..., :3] if channels.shape[2] >= 3 else channels[..., 0])
    rgb = colour if colour.ndim == 3 else cv2.cvtColor(colour, cv2.COLOR_GRAY2RGB)
    solid = opacity(tile)
    if solid is None:
        return rgb
    weighted = np.dstack([rgb * solid[..., None], solid]).astype(np.float32)
    spread = np.zeros_like(weighted)
    for reach, share in ((radius // 6, 30), (radius, 1)):
        box = (2 * reach + 1,) * 2
        spread += share * cv2.blur(cv2.blur(weighted, box), box)
    # A little mid-grey is mixed in, and takes over where no picture is near.
    fill = (spread[..., :3] + 128 * 0.02) / (spread[..., 3:] + 0.02)
    return np.where(solid[..., None], rgb, fill.round().clip(0, 255).astype(np.uint8))


def to_drawing(tile: np.ndarray) -> np.ndarray:
    """8-bit grey, with anything transparent laid on white paper."""
    if tile.ndim == 2 and tile.dtype == np.uint8:
        return tile
    channels = to_bytes(np.atleast_3d(tile))
    grey = channels[..., 0]
    if channels.shape[2] >= 3:
        grey = cv2.cvtColor(channels[..., :3], cv2.COLOR_RGB2GRAY)
    if channels.shape[2] in (2, 4):
        grey = 255 - cv2.multiply(255 - grey, channels[..., -1], scale=1 / 255)
    return clear_transparent(255, grey, tile)


def clear_transparent(blank: int, result: np.ndarray, source: np.ndarray) -> np.ndarray:
    solid = opacity(source)
    return result if solid is None else np.where(solid, result, np.array(blank, result.dtype))
