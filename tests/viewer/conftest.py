from threading import Event
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from napari_mural.stages.base import Stage
from napari_mural.tiling import Operation
from napari_mural.viewer import demand, pyramid, result
from napari_mural.viewer.runs import StageRun


@pytest.fixture
def photo():
    """Three tiles by three, with no two alike."""
    coarse = np.random.default_rng(0).integers(0, 256, (70, 75), np.uint8)
    return cv2.resize(coarse, (2250, 2101))


@pytest.fixture
def as_a_wall(monkeypatch):
    """Makes `photo` count as too large to compute whole."""
    monkeypatch.setattr(result, "ORDINARY_PIXELS", 1_000_000)
    monkeypatch.setattr(pyramid, "_SINGLE_LEVEL", 1_000_000)
    monkeypatch.setattr(demand, "_EXACT_VIEW", 3_000_000)


@pytest.fixture
def toy():
    """Quick stages that count their tiles, and that wait while `gate` is clear."""
    calls, gate = [], Event()
    gate.set()

    def counted(name, function, halo=0):
        def run(tile):
            calls.append(name)
            gate.wait(20)
            return function(tile)

        return Operation(run, halo)

    class Toy(Stage):
        scale: float | None = 1

    class Blur(Toy):
        name, gives = "blur", "drawing"
        size: int = 5

        def operation(self, scale):
            return counted("blur", lambda tile: cv2.blur(tile[..., 0], (self.size,) * 2), self.size)

    class Cut(Toy):
        name, gives, takes = "cut", "drawing", ("drawing",)
        at: int = 128

        def operation(self, scale):
            return counted("cut", lambda tile: (tile >= self.at) * np.uint8(255))

    class Both(Blur):
        at: int = 128

        def parts(self, record):
            return [Blur(size=self.size), Cut(at=self.at)]

    class Bright(Toy):
        name, gives = "damage", "damage"

        def operation(self, scale):
            return counted("bright", lambda tile: tile[..., 0] / np.float32(255))

    yield SimpleNamespace(Blur=Blur, Cut=Cut, Both=Both, Bright=Bright, calls=calls, gate=gate)
    gate.set()


@pytest.fixture
def start(viewer_model):
    """Runs a stage on a layer of `viewer_model`, and gives the run."""

    def start(stage, layer):
        run = StageRun(viewer_model, layer, stage)
        run.show(run.plan())
        return run

    return start
