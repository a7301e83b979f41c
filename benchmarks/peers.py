"""Rates in memory, beside the peers': `python benchmarks/peers.py PEERS DEVICE [PHOTO]`.

PEERS holds controlnet-aux 0.0.10, which has TEED's network. Weights do not affect time, so the
peers have random ones.
"""

import os
import sys
import time
import types
from functools import partial
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from tables import head, row
from torch.utils.flop_counter import FlopCounterMode
from wall import Wall

import napari_mural as nm
from napari_mural.models import networks
from napari_mural.models.device import describe_device, precision

SMALL, LARGE = (720, 720), (5251, 7406)


def seconds(work, budget=2):
    """The median time of as many runs as fit in `budget` seconds, or of one long run."""
    times = []
    while sum(times) < budget:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return float(np.median(times[1:] or times))


def teed(peers):
    # The package's own __init__ imports many libraries that the network does not need.
    sys.modules["teed"] = types.ModuleType("teed")
    sys.modules["teed"].__path__ = [str(peers / "controlnet_aux" / "teed")]
    return import_module("teed.ted").TED()


def eager(network, channels, side, device):
    network.to(device).eval()

    def work():
        with torch.no_grad():
            network(torch.zeros(1, channels, side, side).to(device))[-1].cpu()

    work()
    return seconds(work)


def flops_per_pixel(*tasks):
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        for task in tasks:
            networks.build(task, "default")(torch.zeros(1, 1 if task == "refine" else 3, 256, 256))
    return counter.get_total_flops() / 256**2


def in_float32(function, *arguments):
    with patch.dict(os.environ, NAPARI_MURAL_FLOAT32="1"):
        return function(*arguments)


def main(peers_folder, device, photo=None):
    print(describe_device(device))
    small, large = Wall(*SMALL, photo)[:, :], Wall(*LARGE, photo)[:, :]

    paper = partial(networks.build, preset="paper")
    peers = {
        "TEED": (720, eager(teed(Path(peers_folder)), 3, 720, device)),
        "`paper` MLineNet and CycleGAN": (
            720,
            eager(paper("lines"), 3, 720, device) + eager(paper("refine"), 1, 720, device),
        ),
        "`paper` MBRF": (512, eager(paper("damage"), 3, 512, device)),
    }
    head("Work", "720 × 720, MP/s", "5251 × 7406, MP/s")
    for name, (side, window) in peers.items():
        # Windows overlap by 40 pixels. One is timed, and the wall's time follows from their number.
        count = np.prod(np.ceil((np.array(LARGE) - 40) / (side - 40)))
        row(name, f"{side**2 / 1e6 / window:.2f}", f"{np.prod(LARGE) / 1e6 / window / count:.2f}")

    draw, detect = (partial(stage, device=device) for stage in (nm.draw_lines, nm.detect_damage))
    photos = [small, large]
    drawings, chances = ([stage(photo) for photo in photos] for stage in (draw, detect))
    scales = [nm.record_of(drawing).scale for drawing in drawings]
    assert scales == [1, 1], f"The peers work at scale 1, and this photograph gets {scales}."
    features = {
        "`draw_lines`": (draw, photos),
        "`draw_lines` in float32": (partial(in_float32, draw), photos),
        "`detect_damage`": (detect, photos),
        "`detect_damage` in float32": (partial(in_float32, detect), photos),
        "`score_drawing`": (nm.metrics.score_drawing, drawings),
        "`score_drawing` with a reference": (
            lambda d: nm.metrics.score_drawing(d, np.roll(d, 1)),
            drawings,
        ),
        "`score_damage`": (nm.metrics.score_damage, chances),
        "`survey_damage`": (nm.survey_damage, chances),
        "`trace_strokes`": (nm.trace_strokes, drawings),
    }
    rates = {}
    for name, (function, images) in features.items():
        rates[name] = [
            i.shape[0] * i.shape[1] / 1e6 / seconds(partial(function, i)) for i in images
        ]
        row(name, *(f"{rate:.1f}" for rate in rates[name]))

    matrix = torch.ones(2048, 2048, device=device, dtype=precision(torch.device(device)))
    peak = 2 * 2048**3 / seconds(lambda: (matrix @ matrix)[0, 0].item()) / 1e9
    print(f"\nMatrix product: {peak:.0f} GFLOP/s")
    for name, tasks in (("`draw_lines`", ("lines", "refine")), ("`detect_damage`", ("damage",))):
        print(f"{name} on 720 × 720: {rates[name][0] * flops_per_pixel(*tasks) / 1e3:.0f} GFLOP/s")


if __name__ == "__main__":
    main(*sys.argv[1:])
