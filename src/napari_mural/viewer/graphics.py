"""What napari's OpenGL canvas needs to draw this plugin's layers safely and well."""

from functools import partial
from typing import Any
from weakref import ref

import numpy as np

_WIDEST_MEAN = 8


def guard_removals(viewer: Any) -> None:
    """Make the canvas's OpenGL context current whenever a layer is removed.

    napari frees a removed layer's buffers in whichever context is current. After a widget has been
    repainted that is Qt's own, whose buffers of the same numbers go instead, and a later draw
    crashes the process.
    """
    if hasattr(viewer, "window"):
        # One layer is freed before plugins hear that it has gone, and several after the last.
        for event in (viewer.layers.events.removing, viewer.layers.events.removed):
            event.connect(partial(_make_current, ref(viewer)))


def _make_current(viewer: ref[Any], _event: object) -> None:
    try:
        viewer().window._qt_viewer.canvas.native.makeCurrent()  # type: ignore[union-attr]
    except (AttributeError, RuntimeError):
        # The window is being closed.
        return


def smooth_for_zoom(layer: Any, zoom: float) -> None:
    """Draw each screen pixel as the mean of the layer's pixels under it, so strokes stay whole.

    napari's own modes read only the nearest few, however far out the view is. A pyramid needs no
    help, and a mode that the user has chosen stays.
    """
    if layer.multiscale or layer.interpolation2d not in ("linear", "custom"):
        return
    side = min(round(1 / (zoom * np.abs(layer.scale).max())), _WIDEST_MEAN)
    if side > 1 and layer.custom_interpolation_kernel_2d.shape != (side, side):
        layer.custom_interpolation_kernel_2d = np.full((side, side), 1 / side**2)
    mode = "custom" if side > 1 else "linear"
    if layer.interpolation2d != mode:
        layer.interpolation2d = mode
