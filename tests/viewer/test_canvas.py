import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from napari_mural.pixels import pixels_of
from napari_mural.viewer.canvas import Canvas
from napari_mural.viewer.canvas_layer import CanvasLayer

WALL = (40_000, 40_000)
spans = st.builds(slice, st.integers(-50, 700), st.integers(-50, 700), st.sampled_from([None, -3]))
keys = st.tuples(spans | st.integers(0, 299), spans | st.integers(-9, 599))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(keys, st.integers(0, 3)), max_size=6))
def test_a_canvas_acts_like_an_array(edits):
    canvas, dense = Canvas((300, 600)), np.zeros((300, 600), np.uint8)
    for key, label in edits:
        canvas[key] = dense[key] = label
        np.testing.assert_array_equal(canvas[key], dense[key])
    np.testing.assert_array_equal(canvas, dense)
    np.testing.assert_array_equal(Canvas(canvas.shape, canvas.tiles()), dense)
    assert all(dense[window].any() for window in canvas.painted())


def test_a_stroke_on_a_wall_is_one_edit_and_can_be_undone():
    layer, edits = CanvasLayer(Canvas(WALL)), []
    layer.canvas.edited.connect(edits.append)
    layer.mode, layer.brush_size = "paint", 1
    before = layer.canvas.snapshot()
    with layer.block_history():
        for column in (30_001, 30_300):
            layer.paint((25_001, column), 2)
    assert edits == [{(24_832, 29_952), (24_832, 30_208)}]
    assert layer.mode == "paint"
    assert pixels_of(layer)[25_000:25_003, 30_000:30_003].tolist()[1] == [0, 2, 0]
    assert layer.get_value((25_001, 30_001)) == 2
    assert np.asarray(layer.data[-1]).max() == 2
    assert not before.painted()
    layer.undo()
    assert not layer.canvas.painted()
    layer.redo()
    assert len(layer.canvas.painted()) == 2
    assert len(edits) == 3


def test_fill_stays_inside_an_outline_and_never_floods_a_wall():
    layer = CanvasLayer(Canvas(WALL))
    layer.canvas[9000:9100, 9000:9100] = 1
    layer.canvas[9010:9090, 9010:9090] = 0
    layer.fill((9050, 9050), 1)
    layer.fill((500, 500), 1)
    assert sum(int(tile.sum()) for tile in layer.canvas.tiles().values()) == 100 * 100
