"""What a taught model sees of a tile, and what it makes of that.

Stored models depend on every constant here: a change needs a new version of their format.
Only the network runs in torch. The rest takes no turn, so that tiles run side by side.
"""

import hashlib
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from napari_mural.errors import MuralError
from napari_mural.io.recent import TileCache
from napari_mural.models.inference import running
from napari_mural.models.mbrf import at_size_of
from napari_mural.models.taught import Head
from napari_mural.models.weights import Weights

_SEEN = TileCache(512 * 2**20)
"""The network's view of recent tiles, so that a new stroke does not run it again."""
_MAPPED = TileCache(128 * 2**20)
"""Recent maps, so that a stroke of one class costs the others nothing."""
_SURE = 4
"""A logit beyond which a finer look will not change the answer."""
_BATCH = 2048
"""So many pixels' likenesses stay in the processor's cache."""
_FEW_ROWS = 32


@dataclass(frozen=True)
class Features:
    colour: np.ndarray
    """(height, width, channels)."""
    levels: list[np.ndarray]
    """The encoder's features at 1/16, 1/8 and 1/4 of the size: (height, width, channels) each."""
    logit: np.ndarray

    def at(self, pixels: np.ndarray) -> np.ndarray:
        """A row for each flat index: its colour, its deep features, and the network's logit."""
        deep = [self.between(level, pixels) for level in self.levels]
        return np.column_stack([_take(self.colour, pixels), *deep, self.logit.take(pixels)])

    def between(self, level: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        """Interpolate a coarse level at these pixels."""
        size = np.array(level.shape[:2])[:, None] - 1
        place = np.array(np.divmod(pixels, self.logit.shape[1]))
        place = ((place + 0.5) * (len(level) / len(self.logit)) - 0.5).clip(0, size)
        low = np.minimum(place.astype(int), size - 1)
        down, across = (place - low).astype(np.float32)
        width = level.shape[1]
        corners = (low[0] * width + low[1])[:, None] + (0, 1, width, width + 1)
        shares = [a * b for a in (1 - down, down) for b in (1 - across, across)]
        return (np.stack(shares, 1)[:, None] @ _take(level, corners))[:, 0]


def _take(image: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return image.reshape(-1, image.shape[2]).take(pixels, 0)


def features_of(base: Weights, device: str, tile: np.ndarray, *, keep: bool) -> Features:
    """`tile` is 8-bit RGB in working pixels. With `keep`, the network's part is remembered."""
    key = _key(base, device, tile)
    found = [_SEEN.get((*key, part)) for part in range(4)]
    parts = [part for part in found if part is not None]
    if len(parts) < len(found):
        with running(base, device, [tile]) as (network, image):
            encoded, _, maps = network.describe(image)
            outputs = (*encoded[1:4], at_size_of(image, maps[-1]))
            parts = [x[0].permute(1, 2, 0).half().contiguous().cpu().numpy() for x in outputs]
        for index, part in enumerate(parts if keep else ()):
            _SEEN.put((*key, index), part)
    *levels, logit = (part.astype(np.float32) for part in parts)
    return Features(_colour(tile), levels, logit[..., 0].clip(-8, 8))


def _key(base: Weights, device: str, tile: np.ndarray) -> tuple[object, ...]:
    return base.sha256, device, tile.shape, hashlib.sha256(tile.tobytes()).digest()


def _colour(tile: np.ndarray) -> np.ndarray:
    def lab(rgb: np.ndarray) -> np.ndarray:
        return cv2.cvtColor(rgb * np.float32(1 / 255), cv2.COLOR_RGB2Lab)

    def blur(image: np.ndarray, sigma: float) -> np.ndarray:
        return cv2.GaussianBlur(image, (0, 0), sigma)

    sharp = lab(tile)
    fine, light = blur(sharp, 0.8), cv2.extractChannel(sharp, 0)
    small = cv2.resize(tile, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    around = cv2.resize(lab(cv2.medianBlur(small, 11)), tile.shape[1::-1])
    lightness, red, yellow = cv2.split(fine)
    ridge = lightness - blur(light, 3)
    # Over lightness, a colour stays much the same in shadow.
    hues = cv2.merge([cv2.divide(each, lightness + np.float32(16)) for each in (red, yellow)])
    roughness = np.log(blur(abs(light - blur(light, 1)), 2) + 0.3)
    return cv2.merge([fine, blur(sharp, 2.5), fine - around, ridge, hues, roughness])


def _product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """In pieces too small for BLAS to share among threads, which crawl when the cores are busy."""
    padded = np.pad(rows, ((0, -len(rows) % _FEW_ROWS), (0, 0))) if len(rows) % _FEW_ROWS else rows
    pieces = padded.reshape(-1, _FEW_ROWS, rows.shape[1]) @ np.ascontiguousarray(matrix)
    return pieces.reshape(len(padded), -1)[: len(rows)]


def likeness(places: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The wide kernel, exp(-d² / 4). The narrow one is its fourth power."""
    ours, theirs = (np.einsum("ij,ij->i", each, each) / -4 for each in (places, centres))
    exponent = _product(
        np.column_stack([places, ours, np.ones_like(ours)]),
        np.vstack([centres.T / 2, np.ones_like(theirs), theirs]),
    )
    # The lower limit keeps the fourth power clear of denormal numbers, which are slow.
    return np.exp(exponent.clip(-16, 0, out=exponent), out=exponent)


def chance(base: Weights, head: Head, device: str, keep: bool, tile: np.ndarray) -> np.ndarray:
    """The float32 probabilities of the head's class."""
    key = (*_key(base, device, tile), head)
    result = _MAPPED.get(key)
    if result is None:
        features = features_of(base, device, tile, keep=keep)
        if sum(level.shape[2] for level in features.levels) != len(head.projection):
            raise MuralError(f"{base.file}: its tensors do not fit the network it names.")
        result = expit(_logits(features, head))
        if keep:
            _MAPPED.put(key, result)
    return result.copy()


def _logits(features: Features, head: Head) -> np.ndarray:
    height, width = features.logit.shape
    parts = np.split(head.projection, np.cumsum([level.shape[2] for level in features.levels]))
    deep = np.zeros((height // 4, width // 4, head.projection.shape[1]), np.float32)
    for level, part in zip(features.levels, parts, strict=False):
        projected = _product(level.reshape(-1, len(part)), part).reshape(*level.shape[:2], -1)
        deep += cv2.resize(projected, deep.shape[1::-1])

    def batch(pixels: np.ndarray) -> np.ndarray:
        colour = _take(features.colour, pixels) * head.gain
        places = np.hstack([colour, features.between(deep, pixels)]) - head.origin
        kernel = likeness(places, head.centres)
        wide = _product(kernel, head.votes[1])
        narrow = _product(np.square(np.square(kernel, out=kernel), out=kernel), head.votes[0])
        return (wide + narrow)[:, 0] + head.prior[0] * features.logit.take(pixels) + head.prior[1]

    def at(chosen: np.ndarray) -> np.ndarray:
        pixels = np.flatnonzero(chosen)
        return np.hstack([batch(pixels[n : n + _BATCH]) for n in range(0, len(pixels), _BATCH)])

    # One pixel in four settles most of a wall. The rest are computed only where in doubt.
    first = np.zeros((height, width), bool)
    first[::2, ::2] = True
    logits = at(first).reshape(height // 2, -1).repeat(2, 0).repeat(2, 1)
    near = np.ones((3, 3), np.uint8)
    doubt = (cv2.dilate(logits, near) > -_SURE) & (cv2.erode(logits, near) < _SURE) & ~first
    if doubt.any():
        logits[doubt] = at(doubt)
    return logits
