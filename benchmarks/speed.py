"""Time the peers, the cold start, and every feature through the widget, console and command.

    pip install --no-deps --target PEERS controlnet-aux==0.0.10
    xvfb-run python benchmarks/speed.py PEERS [--photo FILE] [--device cuda]

The walls are --photo, or else the sample mural, repeated. Each figure has a process of its own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from math import prod
from pathlib import Path

from process import COMMAND, measure, script
from tables import head, row

FEATURES = {
    # The file that each one reads, and the one that it writes.
    "enhance": ("photo.tif", "enhanced.tif"),
    "lines": ("photo.tif", "drawing.tif"),
    "refine": ("drawing.tif", "refined.tif"),
    "damage": ("photo.tif", "mask.tif"),
    "score": ("drawing.tif", None),
    "survey": ("mask.tif", "survey"),
    "trace": ("drawing.tif", "strokes.svg"),
}


def cold_start(folder, photo):
    measure(*script("wall.py"), folder / "small.jpg", 720, 720, *photo)
    lines = ["lines", folder / "small.jpg", "-o", folder / "small.png", "--overwrite"]
    commands = {
        "`import torch`": [sys.executable, "-c", "import torch"],
        "`import napari_mural`": [sys.executable, "-c", "import napari_mural"],
        "`napari-mural --help`": [*COMMAND, "--help"],
        "`napari-mural lines`, 720 × 720": [*COMMAND, *lines],
    }
    head("Cold start", "Seconds, best of 3")
    for name, command in commands.items():
        row(name, f"{min(measure(*command).seconds for _ in range(3)):.2f}")


def interfaces(folder, feature, device):
    """Seconds and peak MiB through the widget, the console and the command."""
    source, output = (name and folder / name for name in FEATURES[feature])
    options = ["-o", output] if output else []
    options += ["--device", device] if feature in ("lines", "refine", "damage") else []
    spare = folder / f"spare-{output and output.name}"
    for interface in ("widget", "console"):
        cost = measure(*script("feature.py"), interface, feature, source, spare, device)
        yield float(cost.output), cost.mebibytes
    yield measure(*COMMAND, feature, source, *options)[:2]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peers", type=Path)
    parser.add_argument("--photo", nargs=1, default=[])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--sizes", nargs="+", default=["720x720", "5251x7406", "20000x20000"])
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=FEATURES)
    options = parser.parse_args()
    subprocess.check_call([*script("peers.py"), options.peers, options.device, *options.photo])
    with tempfile.TemporaryDirectory() as scratch:
        cold_start(Path(scratch), options.photo)
    for size in options.sizes:
        shape = [int(side) for side in size.split("x")]
        head("{} × {}: s, MP/s, peak MiB".format(*shape), "Widget", "Console", "Command")
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["NAPARI_MURAL_CACHE"] = scratch
            measure(*script("wall.py"), Path(scratch, "photo.tif"), *shape, *options.photo)
            for feature in options.features:
                costs = interfaces(Path(scratch), feature, options.device)
                row(feature, *(f"{s:.2f}, {prod(shape) / 1e6 / s:.1f}, {m:.0f}" for s, m in costs))


if __name__ == "__main__":
    main()
