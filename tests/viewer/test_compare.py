import numpy as np
import pytest

from napari_mural.errors import MuralError
from napari_mural.viewer.compare import comparison_of
from napari_mural.viewer.layers import is_ink, show_as_ink


def test_side_by_side_names_its_panes_and_can_be_undone(viewer_model):
    layers = [viewer_model.add_image(np.eye(50, dtype=np.uint8)) for _ in range(4)]
    layers[3].visible = False
    show_as_ink(layers[1])
    comparison, grid = comparison_of(viewer_model), viewer_model.canvas.grid
    comparison.side_by_side(layers[1:])
    places = [grid.position(index, viewer_model.layers) for index in range(4)]
    assert places[0] == (-1, -1)
    assert len(set(places)) == 4
    assert all(layer.name_overlay.visible for layer in layers[1:])
    assert not is_ink(layers[1])

    comparison.end()
    assert not grid.enabled
    assert [layer.visible for layer in layers] == [True, True, True, False]
    assert is_ink(layers[1])


def test_one_layer_cannot_be_set_side_by_side(viewer_model):
    with pytest.raises(MuralError, match="two to four"):
        comparison_of(viewer_model).side_by_side([viewer_model.add_image(np.eye(9))])


@pytest.mark.window
@pytest.mark.parametrize("side", [300, 3000])
def test_wipe_shows_the_photograph_left_of_its_line(viewer, qtbot, side):
    photo = viewer.add_image(np.full((side, side), 60, np.uint8), contrast_limits=(0, 255))
    viewer.add_image(np.full((3, 3), 200, np.uint8), contrast_limits=(0, 255), scale=[side / 2] * 2)
    viewer.fit_to_view(layers=[photo])

    def middle():
        canvas = viewer.screenshot(flash=False)
        return canvas[len(canvas) // 2, canvas.shape[1] // 2, 0]

    for share, grey in [(0.7, 60), (0.3, 200), (0.6, 60)]:
        comparison_of(viewer).wipe_over(photo, share)
        qtbot.waitUntil(lambda grey=grey: middle() == grey, timeout=10_000)
    comparison_of(viewer).end()
    assert len(viewer.layers) == 2
