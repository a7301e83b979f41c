"""The choice of device and precision."""

import os

import torch

from napari_mural.errors import MuralError


def choose_device(choice: str = "auto") -> torch.device:
    """CUDA, else MPS, else the CPU, unless `choice` names one."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if choice == "auto":
        return torch.device(next(name for name in present if present[name]))
    if not present.get(choice):
        raise MuralError(f"There is no {choice} device: {_why_no_gpu()}. Choose auto or cpu.")
    return torch.device(choice)


def precision(device: torch.device) -> torch.dtype:
    """Half precision where the hardware has it, unless NAPARI_MURAL_FLOAT32 is set."""
    if os.environ.get("NAPARI_MURAL_FLOAT32"):
        return torch.float32
    if device.type != "cpu":
        return torch.float16
    # Without these instructions bfloat16 is emulated, and slower than float32.
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def describe_device(choice: str = "auto") -> str:
    """Which device is used, in which precision, and why."""
    device = choose_device(choice)
    name = f"cuda ({torch.cuda.get_device_name()})" if device.type == "cuda" else device.type
    reason = "the best device found" if device.type != "cpu" else _why_no_gpu()
    bits = str(precision(device)).removeprefix("torch.")
    return f"{name}, in {bits}: {reason if choice == 'auto' else 'as asked'}"


def _why_no_gpu() -> str:
    if torch.version.cuda:
        return f"torch {torch.__version__} finds no NVIDIA GPU with a working driver"
    return f"torch {torch.__version__} was built without CUDA"
