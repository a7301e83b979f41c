"""Tile functions that run a network. Torch is imported by the first tile, not before."""

from functools import partial

import cv2
import numpy as np

from napari_mural.models.taught import Head
from napari_mural.models.weights import Weights
from napari_mural.stages.resample import TileFunction


def network(weights: Weights, device: str, output: int = 0) -> TileFunction:
    """A function from a tile to probabilities."""
    return partial(_predict, weights, device, output)


def ink_network(weights: Weights, device: str) -> TileFunction:
    """A function from a tile to a drawing."""
    return partial(_draw, weights, device)


def taught_network(base: Weights, head: Head, device: str, *, keep: bool) -> TileFunction:
    """A function from a tile to the probabilities of a taught class."""
    return partial(_taught, base, head, device, keep)


def _taught(base: Weights, head: Head, device: str, keep: bool, tile: np.ndarray) -> np.ndarray:
    from napari_mural.models.likeness import chance

    return chance(base, head, device, keep, tile)


def _predict(weights: Weights, device: str, output: int, tile: np.ndarray) -> np.ndarray:
    from napari_mural.models.inference import predict

    return predict(weights, device, tile, output)


def _draw(weights: Weights, device: str, tile: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(_predict(weights, device, 0, tile), alpha=-255, beta=255)
