"""Time live layers in a real window, on a wall tiled from the sample mural.

    xvfb-run -s "-screen 0 2880x1400x24" python benchmarks/viewer.py --megapixels 1000

With --soak-minutes it goes on panning and changing parameters, and prints the memory in use.
"""

import argparse
from collections.abc import Callable
from functools import wraps
from math import sqrt
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import napari
import numpy as np
import psutil
from events import pause, until
from wall import Wall

import napari_mural as nm
from napari_mural.viewer.demand import visible_window
from napari_mural.viewer.display import display_of
from napari_mural.viewer.live import Live, live_of
from napari_mural.widgets.stage import StageWidget

VIEW = (1080, 1920)


def timed(method: Callable, seconds: list[float]) -> Callable:
    @wraps(method)
    def wrapper(self: object) -> object:
        began = perf_counter()
        try:
            return method(self)
        finally:
            seconds.append(perf_counter() - began)

    return wrapper


def pan(
    viewer: napari.Viewer, layers: list, widget: StageWidget, centre: np.ndarray
) -> list[float]:
    """Seconds to the first exact tile, to the whole view, and from there to the readout."""

    def missing() -> int:
        shown = [layer for layer in layers if layer.visible]
        return sum(len(display_of(e).result.missing(visible_window(viewer, e))) for e in shown)

    began = perf_counter()
    viewer.scene.camera.center, viewer.scene.camera.zoom = tuple(centre), 1
    at_first = missing()
    first = until(lambda: missing() < max(at_first, 1))
    whole = until(lambda: not missing())
    widget.poll()
    scored = until(lambda: widget.readout.readings)
    return [first - began, whole - began, scored - whole]


def report(name: str, seconds: list[float], target: float | None = None) -> None:
    goal = f"  (target {target:g} s)" if target else ""
    print(f"{name:<52} median {median(seconds):6.3f} s, worst {max(seconds):6.3f} s{goal}")


def measure(path: Path, pans: int, soak_minutes: float) -> None:
    holds: list[float] = []
    Live.tick, StageWidget.poll = timed(Live.tick, holds), timed(StageWidget.poll, holds)
    viewer = napari.Viewer()
    widget = viewer.window.add_plugin_dock_widget("napari-mural", "Line drawing")[1]
    (photo,) = viewer.open(path, plugin="napari-mural")
    for _ in range(2):
        pause(0.5)
        height, width = np.add(viewer.window.geometry()[:1:-1], VIEW) - viewer.canvas.size
        viewer.window.resize(int(width), int(height))
    viewer.fit_to_view()
    pause(0.5)
    print(f"Wall {photo.level_shapes[0].tolist()}, canvas {viewer.canvas.size}")

    began = perf_counter()
    layers = nm.add_results(viewer, photo)
    report("Adding the layers", [perf_counter() - began], 1)
    pause(0.2)
    report("Whole wall in view, from cold", [until(lambda: not live_of(viewer).busy) - began])

    random = np.random.default_rng(0)

    def somewhere() -> np.ndarray:
        return random.uniform(VIEW, photo.level_shapes[0] - VIEW)

    for name, mask_shown in (("Drawing", False), ("Drawing and damage", True)):
        layers[-1].visible = mask_shown
        first, whole, scored = zip(
            *(pan(viewer, layers, widget, somewhere()) for _ in range(pans)), strict=True
        )
        report(f"{name}: first exact tile after a pan", list(first), 2)
        report(f"{name}: whole view", list(whole), 3)
        report(f"{name}: readout after the last tile", list(scored), 0.5)
    report("Our code on the GUI thread, at a time", holds, 0.1)

    began, minutes = perf_counter(), 0
    while perf_counter() - began < 60 * soak_minutes:
        widget.fields.controls["clip_limit"].value = random.uniform(1, 8)
        viewer.scene.camera.center = tuple(somewhere())
        viewer.scene.camera.zoom = random.choice([1, 1, 0.5, 0.1])
        pause(random.uniform(0.5, 3))
        if perf_counter() - began > 60 * minutes:
            print(f"Minute {minutes}: {psutil.Process().memory_info().rss / 2**20:.0f} MiB")
            minutes += 1
    viewer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megapixels", type=float, default=1000)
    parser.add_argument("--pans", type=int, default=8)
    parser.add_argument("--soak-minutes", type=float, default=0)
    parser.add_argument("--wall", type=Path, help="A scan to use, or where to keep the made one.")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        path = options.wall or Path(folder, "wall.ome.tif")
        if not path.exists():
            nm.imwrite(path, Wall(*[round(sqrt(options.megapixels * 1e6))] * 2))
        measure(path, options.pans, options.soak_minutes)


if __name__ == "__main__":
    main()
