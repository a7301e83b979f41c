"""What napari's OpenGL canvas needs to draw this plugin's layers safely and well."""

from functools import partial
from typing import Any
from weakref import ref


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
