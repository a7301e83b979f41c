import numpy as np
import pytest
from qtpy.QtGui import QOpenGLContext

from napari_mural.viewer.live import live_of
from napari_mural.viewer.runs import StageRun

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


def test_thin_strokes_keep_an_even_tone_when_zoomed_out(viewer, toy):
    strokes = np.full((800, 800), 255, np.uint8)
    strokes[:, ::4] = 0
    run = StageRun(viewer, viewer.add_image(strokes), toy.Blur(size=1))
    (drawing,) = run.show(run.plan())

    def spread():
        viewer.scene.camera.zoom = 0.24
        run.live.wait(20)
        screen = viewer.screenshot(flash=False)[..., 0]
        row, column = np.array(screen.shape) // 2
        return np.ptp(screen[row, column - 50 : column + 50])

    assert spread() < 10
    viewer.scene.camera.zoom = 2
    run.live.wait(20)
    assert drawing.interpolation2d == "linear"
    drawing.interpolation2d = "nearest"
    assert spread() > 200
