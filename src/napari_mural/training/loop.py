"""The one training loop: seeded and resumable."""

import json
import time
from pathlib import Path

import cv2
import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch.utils.data import DataLoader

from napari_mural.errors import MuralError
from napari_mural.io.faults import writing
from napari_mural.io.threads import Progress, silent
from napari_mural.io.workspace import draft_of
from napari_mural.models import networks
from napari_mural.models.device import choose_device, precision
from napari_mural.training.batches import Batches
from napari_mural.training.lesson import Lesson
from napari_mural.training.optimiser import Optimiser
from napari_mural.training.settings import Settings

_SAVE_SECONDS = 60
_WARM_UP = 0.02


def train(
    kind: type[Lesson],
    settings: Settings,
    folder: Path,
    progress: Progress = silent,
) -> Path:
    """Train into `folder`, going on from its checkpoint if it has one. Gives the model file."""
    checkpoint, model = folder / "checkpoint.safetensors", folder / f"{kind.task}.safetensors"
    identity = kind.task + settings.model_dump_json(exclude={"device"}, exclude_defaults=True)
    first = _steps_done(checkpoint, identity)
    if model.exists() and not first:
        raise MuralError(f"{model} is already there: train into another folder.")
    device = choose_device(settings.device)
    torch.manual_seed(settings.seed)
    lesson = kind(settings).to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    plan = lesson.schedule
    optimisers = [Optimiser(groups, plan, settings.muon) for groups in lesson.groups()]
    parts = [part for each in optimisers for part in each.parts]
    if first:
        _restore(checkpoint, lesson, parts)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)

    batches = Batches(lesson.example, plan.batch, plan.reuse, settings.seed)
    loader = DataLoader(
        batches,
        None,
        sampler=range(first, plan.steps),
        num_workers=1,
        prefetch_factor=32,
        worker_init_fn=_one_thread,
    )
    # bfloat16 has float32's range, so gradients need no scaling.
    half = precision(device) == torch.bfloat16 or (
        device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    )
    record, saved = folder / "losses.csv", time.monotonic()
    recent: list[list[float]] = []
    for step, batch in enumerate(loader, first + 1):
        done = (step - 1) / plan.steps
        share = plan.shape(done) * min(step / plan.steps / _WARM_UP, 1)
        losses, values = lesson.losses([part.to(device) for part in batch]), []
        for optimiser in optimisers:
            with torch.autocast(device.type, torch.bfloat16, half):
                loss = next(losses)
            if not loss.isfinite():
                raise MuralError(f"Training diverged at step {step}: try again with a lower rate.")
            optimiser.step(loss, share)
            values.append(loss.item())
        recent.append(values)
        over = lesson.stops_after(step) or step == plan.steps
        if over or time.monotonic() - saved > _SAVE_SECONDS:
            _replace(checkpoint, _snapshot(lesson, parts, identity, plan.steps if over else step))
            _replace(model, networks.serialise(lesson.network, kind.task, settings.preset))
            with writing(record), record.open("a", encoding="utf-8") as log:
                print(step, *np.mean(recent, 0).round(4), sep=",", file=log)
            saved, recent = time.monotonic(), []
        progress(plan.steps if over else step, plan.steps)
        if over:
            break
    if first == plan.steps:  # The run may have been stopped between its last two files.
        _replace(model, networks.serialise(lesson.network, kind.task, settings.preset))
    return model


def _one_thread(_worker: int) -> None:
    cv2.setNumThreads(0)


def _replace(path: Path, data: bytes) -> None:
    with draft_of(path) as draft:
        draft.write_bytes(data)


def _steps_done(checkpoint: Path, identity: str) -> int:
    if not checkpoint.exists():
        return 0
    try:
        with safe_open(checkpoint, "pt") as file:
            run = json.loads(file.metadata()["run"])
    except (SafetensorError, OSError, KeyError, TypeError, ValueError):
        raise MuralError(
            f"{checkpoint} is not a whole checkpoint: train into another folder."
        ) from None
    if run["identity"] != identity:
        raise MuralError(
            f"{checkpoint.parent} holds a run with other settings ({run['identity']}): "
            "repeat those, or train into another folder."
        )
    return run["step"]


def _snapshot(
    lesson: Lesson, optimisers: list[torch.optim.Optimizer], identity: str, step: int
) -> bytes:
    tensors = lesson.state_dict()
    for number, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": value for name, value in state.items()}
    run = json.dumps({"identity": identity, "step": step})
    return safetensors.torch.save(
        {k: v.cpu().contiguous() for k, v in tensors.items()}, {"run": run}
    )


def _restore(checkpoint: Path, lesson: Lesson, optimisers: list[torch.optim.Optimizer]) -> None:
    tensors = safetensors.torch.load(checkpoint.read_bytes())
    lesson.load_state_dict({name: value for name, value in tensors.items() if "/" not in name})
    for number, optimiser in enumerate(optimisers):
        parameters = [each for group in optimiser.param_groups for each in group["params"]]
        for key, value in tensors.items():
            if key.startswith(f"{number}/"):
                _, index, name = key.split("/")
                parameter = parameters[int(index)]
                # The fused optimiser needs its state laid out in memory as the parameter is.
                like = torch.empty_like(parameter) if value.ndim else parameter.new_empty(())
                optimiser.state[parameter][name] = like.copy_(value)
