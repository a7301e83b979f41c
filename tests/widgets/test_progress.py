import numpy as np
import pytest

from napari_mural.viewer import result
from napari_mural.widgets.progress import time_left


def test_time_left_reads_naturally():
    texts = [time_left(seconds) for seconds in (None, 0.2, 600, 7500)]
    assert texts == ["starting", "1 s left", "10 min left", "2 h 5 min left"]


@pytest.mark.window
def test_process_everything_finishes_a_wall(viewer, dock, click, until, monkeypatch, tmp_path):
    monkeypatch.setattr(result, "ORDINARY_PIXELS", 1000)
    monkeypatch.setenv("NAPARI_MURAL_CACHE", str(tmp_path))
    viewer.add_image(np.zeros((100, 3000), np.uint8))
    widget = dock("Enhance")
    click(widget.button)
    until(widget.whole.start.native.isVisible)
    click(widget.whole.start)
    assert widget.whole.cancel.native.isVisible()
    until(lambda: "The whole image is done" in widget.status.value)
    assert not widget.whole.native.isVisible()
