import numpy as np
import pytest
from qtpy.QtGui import QOpenGLContext

from napari_mural.viewer.live import live_of

pytestmark = pytest.mark.window


@pytest.mark.parametrize("how", ["pop", "clear"])
def test_removed_layers_are_freed_in_the_canvas_own_context(viewer, qtbot, monkeypatch, how):
    live_of(viewer)
    viewer.add_image(np.zeros((8, 8)))
    canvas = viewer.window._qt_viewer.canvas
    qtbot.waitUntil(canvas.native.isValid)
    contexts = []
    monkeypatch.setattr(
        canvas._scene_canvas.context,
        "finish",
        lambda: contexts.append(QOpenGLContext.currentContext()),
    )
    canvas.native.doneCurrent()
    getattr(viewer.layers, how)()
    assert set(contexts) == {canvas.native.context()}
