"""Run a network on a tile."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from napari_mural.io.threads import WORKERS
from napari_mural.models.batching import Batcher
from napari_mural.models.device import choose_device, precision
from napari_mural.models.layers import fold_norms
from napari_mural.models.networks import load
from napari_mural.models.weights import Weights

# A network uses every core, or the whole GPU. Other threads meanwhile read and resample.
_turn = threading.Lock()


@lru_cache(8)
def _ready(weights: Weights, device: torch.device, dtype: torch.dtype) -> nn.Module:
    network = load(weights)
    fold_norms(network)
    return network.to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]


def normalise(images: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """(batch, height, width, channels) of bytes to what the networks take: -1..1, channels last."""
    return images.permute(0, 3, 1, 2).to(dtype).sub_(128).div_(128)


@contextmanager
def one_thread() -> Iterator[None]:
    """A turn for many small steps, on which threads would mostly wait for each other."""
    with _turn, torch.inference_mode():
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


@contextmanager
def running(
    weights: Weights, choice: str, tiles: Sequence[np.ndarray]
) -> Iterator[tuple[Any, Tensor]]:
    """A turn with the network and a batch of tiles, both on the chosen device."""
    device = choose_device(choice)
    dtype = precision(device)
    planes = [np.atleast_3d(tile) for tile in tiles]
    pinned = device.type == "cuda"
    pixels = torch.empty((len(planes), *planes[0].shape), dtype=torch.uint8, pin_memory=pinned)
    np.stack(planes, out=pixels.numpy())
    with _turn, torch.inference_mode():
        images = normalise(pixels.to(device, non_blocking=pinned), dtype)
        yield _ready(weights, device, dtype), images


def predict(weights: Weights, choice: str, tile: np.ndarray, output: int = 0) -> np.ndarray:
    """The float32 probabilities of one of a network's maps; map 0 is its answer."""
    if choose_device(choice).type == "cuda":
        return _batcher(weights, output)(tile)
    return _chances(weights, choice, output, [tile])[0]


@lru_cache(8)
def _batcher(weights: Weights, output: int) -> Batcher:
    return Batcher(partial(_chances, weights, "cuda", output), most=WORKERS)


def _chances(weights: Weights, choice: str, output: int, tiles: Sequence[np.ndarray]) -> np.ndarray:
    with running(weights, choice, tiles) as (network, images):
        maps = network(images, every=output > 0)
        return maps[min(output, len(maps) - 1)][:, 0].float().sigmoid_().cpu().numpy()
