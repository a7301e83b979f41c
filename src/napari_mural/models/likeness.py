"""What a taught model sees of a tile, and what it makes of that.

Stored models depend on every constant here: a change needs a new version of their format.
"""

import hashlib
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from napari_mural.errors import MuralError
from napari_mural.models.inference import running, turn
from napari_mural.models.layers import enlarge
from napari_mural.models.taught import Head
from napari_mural.models.weights import Weights
from napari_mural.tiling.cache import TileCache

_SEEN = TileCache(512 * 2**20)
"""The network's view of recent tiles, so that a new stroke does not run it again."""
_SURE = 4
"""A logit beyond which a finer look will not change the answer."""
_BATCH = 2048
"""So many pixels' likenesses stay in the processor's cache."""


@dataclass(frozen=True)
class Features:
    colour: Tensor
    """(height, width, channels)."""
    levels: list[Tensor]
    """The encoder's features at 1/16, 1/8 and 1/4 of the size: (height, width, channels) each."""
    logit: Tensor

    def at(self, rows: Tensor, columns: Tensor) -> Tensor:
        """A row for each pixel: its colour, its deep features, and last the network's logit."""
        deep = [self.between(level.float(), rows, columns) for level in self.levels]
        return torch.cat([self.colour[rows, columns], *deep, self.logit[rows, columns, None]], 1)

    def between(self, level: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        """Interpolate a coarse level at these pixels."""
        height, width = self.logit.shape
        grid = torch.stack([(columns + 0.5) / width, (rows + 0.5) / height], 1)[None, None] * 2 - 1
        planes = level.permute(2, 0, 1)[None]
        return functional.grid_sample(planes, grid, "bilinear", "border", False)[0, :, 0].T


def features_of(base: Weights, device: str, tile: np.ndarray, *, keep: bool) -> Features:
    """`tile` is 8-bit RGB in working pixels. With `keep`, the network's part is remembered."""
    tile = np.ascontiguousarray(tile)
    key = (base.sha256, device, tile.shape, hashlib.sha256(tile.data).digest())
    found = [_SEEN.get((*key, part)) for part in range(4)]
    parts = [part for part in found if part is not None]
    if len(parts) < len(found):
        with running(base, device, tile) as (network, image):
            encoded, _, maps = network.describe(image)
            logit = maps[-1] if (k := len(tile) // maps[-1].shape[2]) == 1 else enlarge(maps[-1], k)
            parts = [x[0].permute(1, 2, 0).half().cpu().numpy() for x in (*encoded[1:4], logit)]
        for index, part in enumerate(parts if keep else ()):
            _SEEN.put((*key, index), part)
    *levels, logit = map(torch.from_numpy, parts)
    return Features(torch.from_numpy(_colour(tile)), levels, logit[..., 0].float().clamp_(-8, 8))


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
    hues = [red / (lightness + 16), yellow / (lightness + 16)]
    roughness = np.log(blur(abs(light - blur(light, 1)), 2) + 0.3)
    return cv2.merge([fine, blur(sharp, 2.5), fine - around, ridge, *hues, roughness])


def likeness(places: Tensor, centres: Tensor) -> Tensor:
    """The wide kernel, exp(-d² / 4). The narrow one is its fourth power."""
    exponent = torch.addmm(centres.square().sum(1) / -4, places, centres.T, alpha=0.5)
    # The lower limit keeps the fourth power clear of denormal numbers, which are slow.
    return exponent.sub_(places.square().sum(1, keepdim=True) / 4).clamp_(-16, 0).exp_()


def chance(base: Weights, head: Head, device: str, keep: bool, tile: np.ndarray) -> np.ndarray:
    """The float32 probabilities of the head's class."""
    features = features_of(base, device, tile, keep=keep)
    widths = [level.shape[2] for level in features.levels]
    if sum(widths) != len(head.projection):
        raise MuralError(f"{base.file}: its tensors do not fit the network it names.")
    gain, projection, origin, centres, votes, prior = map(torch.tensor, vars(head).values())

    def logits(rows: Tensor, columns: Tensor) -> Tensor:
        parts = [features.colour[rows, columns] * gain, features.between(deep, rows, columns)]
        wide = likeness(torch.cat(parts, 1).sub_(origin), centres)
        told = wide @ votes[1] + wide.square_().square_() @ votes[0]
        return told + prior[0] * features.logit[rows, columns] + prior[1]

    def at(pixels: np.ndarray) -> np.ndarray:
        rows, columns = (torch.from_numpy(each).split(_BATCH) for each in np.nonzero(pixels))
        return torch.cat(list(map(logits, rows, columns))).numpy()

    with turn():
        shares = [
            (level.float() @ part).numpy()
            for level, part in zip(features.levels, projection.split(widths), strict=True)
        ]
        size = shares[-1].shape[1::-1]
        deep = torch.from_numpy(np.sum([cv2.resize(share, size) for share in shares], 0))
        # One pixel in four settles most of a wall. The rest are computed only where in doubt.
        first = np.zeros(tile.shape[:2], bool)
        first[::2, ::2] = True
        result = at(first).reshape(len(tile) // 2, -1).repeat(2, 0).repeat(2, 1)
        near = np.ones((3, 3), np.uint8)
        doubt = (cv2.dilate(result, near) > -_SURE) & (cv2.erode(result, near) < _SURE) & ~first
        if doubt.any():
            result[doubt] = at(doubt)
        return torch.from_numpy(result).nan_to_num_().sigmoid_().numpy()
