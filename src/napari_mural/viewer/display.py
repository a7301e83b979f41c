"""A live layer's data. napari's canvas gets what is at hand, and other readers the true pixels."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from napari_mural.io.pyramid import shape_at
from napari_mural.pixels import Pixels, Window, whole, window_of
from napari_mural.records import Record
from napari_mural.stages.mask import mark, threshold_step
from napari_mural.tiling import Tiled
from napari_mural.viewer.backdrop import backdrop
from napari_mural.viewer.canvas import Canvas
from napari_mural.viewer.corrections import correct, step_of
from napari_mural.viewer.result import Result

if TYPE_CHECKING:
    import dask.array as da

_FOR_THE_SCREEN = (
    "napari.layers._scalar_field.",
    "napari.layers.utils.layer_utils",
    "napari.components.histogram",
)
_ARRAY_METHODS = {"all", "any", "astype", "copy", "max", "mean", "min", "std", "sum"}


@dataclass(frozen=True)
class Exact:
    """The true pixels of one level. With a threshold they are a mask: 255 from there on, else 0."""

    result: Result
    threshold: float | None = None
    level: int = 0
    corrections: Canvas | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return shape_at(self.result.shape, self.level)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype:
        return self.result.dtype if self.threshold is None else np.dtype(np.uint8)

    @property
    def source(self) -> Tiled:
        """Leads a writer to the input file, which it must not replace."""
        return self.result.plan.tiles

    @property
    def side(self) -> int:
        return self.source.side

    def tile(self, window: Window) -> np.ndarray:
        """With this, a writer computes tiles in parallel and can resume."""
        return self[window]

    def to_dask(self) -> da.Array:
        return Tiled(self, (), self.dtype, self.shape[2:], self.side).to_dask()

    def finish(self, pixels: np.ndarray, window: Window) -> np.ndarray:
        if self.corrections is not None:
            correct(pixels, self.corrections.read(window, self.level), self.result.record.kind)
        return pixels if self.threshold is None else mark(self.threshold, pixels)

    def __getitem__(self, key: Any) -> np.ndarray:
        window = window_of(key, self.shape)
        if window is None:
            return self.to_dask()[key].compute(scheduler="threads")
        return self.finish(self.result.read(window, self.level), window)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:, :], dtype)


class Display:
    """What one layer shows. Its result is replaced when a parameter changes."""

    def __init__(self, result: Result, threshold: float | None = None) -> None:
        self.result, self.threshold = result, threshold
        self.corrections: Canvas | None = None
        self.replaced: Result | None = None
        """Stays on the screen where the new result has nothing yet, so that nothing flickers."""
        self.coarsest: np.ndarray | None = None

    def __deepcopy__(self, memo: object) -> Display:
        copy = Display(self.result, self.threshold)
        copy.corrections = self.exact().corrections
        return copy

    @property
    def token(self) -> tuple[Any, ...]:
        """Equal for equal pixels."""
        return (*self.result.token, self.threshold, self.corrections and self.corrections.token)

    @property
    def record(self) -> Record:
        record, steps = self.result.record, list(self.result.record.steps)
        if self.threshold is not None:
            steps.append(threshold_step(self.threshold))
        if self.corrections and self.corrections.token:
            steps.append(step_of(self.corrections))
        return record.model_copy(update={"steps": tuple(steps)})

    def exact(self, level: int = 0) -> Exact:
        canvas = self.corrections
        painted = canvas.snapshot() if canvas and canvas.token else None
        return Exact(self.result, self.threshold, level, painted)

    def layer_data(self) -> LiveArray | list[LiveArray]:
        levels = [LiveArray(self, level) for level in range(self.result.levels)]
        return levels if len(levels) > 1 else levels[0]

    def shown(self, window: Window, level: int) -> np.ndarray:
        canvas = backdrop(self.result, window, level)
        for each in filter(None, (self.replaced, self.result)):
            each.paint(canvas, window, level)
        return self.exact(level).finish(canvas, window)

    def update_coarsest(self) -> None:
        """napari reads the coarsest level only once, so that array is changed in place."""
        if self.coarsest is not None:
            self.coarsest[:] = self.shown(whole(self.coarsest.shape), self.result.levels - 1)


class LiveArray(NDArrayOperatorsMixin):
    """One level of a live layer.

    napari slices a layer's data just as a script does, so only the caller tells them apart. Any
    caller that is not known to draw the screen waits for the true pixels.
    """

    def __init__(self, display: Display, level: int) -> None:
        self.display, self.level = display, level
        self.shape, self.dtype = self.exact.shape, self.exact.dtype
        self.ndim, self.size = len(self.shape), prod(self.shape)

    @property
    def exact(self) -> Pixels:
        return self.display.exact(self.level)

    def __getitem__(self, key: Any) -> np.ndarray:
        if not _asked_for_the_screen():
            return self.exact[key]
        window = window_of(key, self.shape)
        shown = self.display.shown(window or whole(self.shape), self.level)
        return shown if window else shown[key]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if not _asked_for_the_screen():
            return np.asarray(self.exact, dtype)
        display = self.display
        if self.level < display.result.levels - 1:
            return display.shown(whole(self.shape), self.level)
        if display.coarsest is None:
            display.coarsest = display.shown(whole(self.shape), self.level)
        return display.coarsest

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(each, LiveArray) for each in options.get("out", ())):
            return NotImplemented
        arrays = (np.asarray(each) if isinstance(each, LiveArray) else each for each in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __getattr__(self, name: str) -> Any:
        if name not in _ARRAY_METHODS:
            raise AttributeError(f"A live layer's data has no {name!r}: use numpy.asarray on it.")
        return lambda *args, **kwargs: getattr(np.asarray(self.exact), name)(*args, **kwargs)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<live {self.display.record.kind} {self.shape} {self.dtype}>"


def _asked_for_the_screen() -> bool:
    return sys._getframe(2).f_globals.get("__name__", "").startswith(_FOR_THE_SCREEN)


def display_of(layer: Any) -> Display | None:
    """The display of a live layer, or None for any other layer."""
    data = layer.data[0] if getattr(layer, "multiscale", False) else layer.data
    return data.display if isinstance(data, LiveArray) else None
