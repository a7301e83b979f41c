"""The quality of line drawings, on photographs with aligned tracings.

    python benchmarks/lines.py PHOTOS TRACINGS --runs runs/compare [TRAINING OPTIONS]

With --runs, the paper-size MLineNet and a pix2pix refiner are trained there and scored too. Other
options go to `napari-mural train`.
"""

import argparse
import subprocess
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from tables import head, row

import napari_mural as nm
from napari_mural.metrics.forms import read_drawing
from napari_mural.training.folders import paired

SCORES = {"SSIM": "ssim", "TC": "tc", "LCI": "lci", "Q": "q"}
SCORES |= {"Precision": "precision", "Recall": "recall", "F": "f_score"}


def table(title, pairs, methods):
    head(title, *SCORES)
    for name, draw in methods.items():
        scores = [nm.metrics.score_drawing(draw(photo), tracing) for photo, tracing in pairs]
        row(name, *(float(np.mean([getattr(s, key) for s in scores])) for key in SCORES.values()))


def unrefined(photo, **options):
    return nm.extract_lines(nm.enhance(photo), **options)


def as_fine_scan(photo, factor, grain):
    """Draw an enlarged copy, with or without sensor noise, and bring the drawing back to size."""
    scan = cv2.resize(photo, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)
    scan = (scan + np.random.default_rng(0).normal(0, grain, scan.shape)).clip(0, 255)
    drawing = nm.draw_lines(scan.round().astype(np.uint8))
    return cv2.resize(drawing, photo.shape[1::-1], interpolation=cv2.INTER_AREA)


def worn(pairs, gain, lift):
    """With less contrast, and a sensor's noise."""
    rng = np.random.default_rng(0)
    photos = (photo * gain + lift + rng.normal(0, 1.5, photo.shape) for photo, _ in pairs)
    return [(p.clip(0, 255).astype(np.uint8), t) for p, (_, t) in zip(photos, pairs, strict=True)]


def trained(task, folder, *options):
    command = ["napari-mural", "train", task, "-o", folder, *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return folder / f"{task}.safetensors"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path)
    parser.add_argument("tracings", type=Path)
    parser.add_argument("--runs", type=Path)
    options, training = parser.parse_known_args()
    pairs = paired(options.photos, options.tracings, read_drawing)

    stages = {
        "MLineNet alone": nm.extract_lines,
        "Enhancement, MLineNet": unrefined,
        "MLineNet, CycleGAN": lambda photo: nm.refine_lines(nm.extract_lines(photo)),
        "All three (default)": nm.draw_lines,
    }
    methods = {name: partial(unrefined, method=name.lower()) for name in ("Sobel", "Canny")}
    refiners = {n: partial(nm.draw_lines, refiner=n.lower()) for n in ("NL-Means", "Wiener")}
    if options.runs:
        short = ["--steps=500", "--batch=8", "--side=128", *training]
        for preset in ("paper", "default"):
            model = trained("lines", options.runs / preset, f"--preset={preset}", *short)
            methods[f"MLineNet, `{preset}` size, 500 steps"] = partial(unrefined, model=model)
        model = trained("refine", options.runs / "pix2pix", "--paired", *short)
        refiners["Pix2pix, 500 steps"] = partial(nm.draw_lines, refine_model=model)
    scans = {
        f"{factor} times, noise {grain}": partial(as_fine_scan, factor=factor, grain=grain)
        for factor, grain in ((2, 0), (3, 0), (4, 0), (4, 6), (6, 0), (8, 0))
    }
    table("Stages", pairs, stages)
    table("Stages, on faded copies", worn(pairs, 0.3, 120), stages)
    table("Stages, on dark copies", worn(pairs, 0.25, 0), stages)
    table("Method, after enhancement, unrefined", pairs, methods)
    table("Refiner", pairs, refiners)
    table("Resolution", pairs, scans)


if __name__ == "__main__":
    main()
