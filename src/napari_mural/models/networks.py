"""Build, save and load the network for each task."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import nn

from napari_mural.errors import MuralError
from napari_mural.models.cyclegan import Generator
from napari_mural.models.mbrf import MBRF
from napari_mural.models.mlinenet import MLineNet
from napari_mural.models.weights import FORMAT, HEADER_KEY, Weights

_NETWORKS: dict[str, Any] = {"lines": MLineNet, "refine": Generator, "damage": MBRF}


def build(task: str, preset: str) -> nn.Module:
    """An untrained network."""
    presets = _NETWORKS[task].presets
    if preset not in presets:
        raise MuralError(f"There is no {task} preset {preset!r}: choose from {', '.join(presets)}.")
    return _NETWORKS[task](**presets[preset])


def serialise(network: nn.Module, task: str, preset: str, **notes: Any) -> bytes:
    """The contents of a model file."""
    tensors = {
        # Kernels are nearly all of the file. A norm's statistics can leave float16's range.
        name: tensor.detach().cpu().to(torch.float16 if tensor.ndim == 4 else tensor.dtype)
        for name, tensor in network.state_dict().items()
    }
    header = json.dumps({"format": FORMAT, "task": task, "preset": preset, **notes})
    tensors = {name: tensor.contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(tensors, {HEADER_KEY: header})


def load(weights: Weights) -> nn.Module:
    network = build(weights.task, weights.preset)
    try:
        network.load_state_dict(_tensors(weights.read(), weights.file))
    except (RuntimeError, SafetensorError, KeyError):
        raise MuralError(f"{weights.file}: its tensors do not fit the network it names.") from None
    return network.eval()


def _tensors(data: bytes, file: Path) -> dict[str, torch.Tensor]:
    tensors = safetensors.torch.load(data)
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise MuralError(f"{file} holds weights that are not numbers: train the model again.")
    return tensors
