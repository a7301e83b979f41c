import copy
import pickle

import numpy as np
import pytest

import napari_mural as nm
from napari_mural.stages.enhance import Enhance
from napari_mural.viewer.display import display_of
from napari_mural.viewer.live import live_of


def test_adding_a_layer_computes_nothing_on_this_thread(viewer_model, start, toy, photo, as_a_wall):
    start(toy.Blur(), viewer_model.add_image(photo))
    assert toy.calls == []


@pytest.mark.parametrize(
    "key",
    [np.s_[:, :], np.s_[1000:1100:1, -300:], np.s_[5], np.s_[::7, 3], np.s_[..., 9], np.s_[9:2, :]],
)
def test_scripts_get_true_pixels_before_the_screen_has_any(viewer_model, start, toy, photo, key):
    (layer,) = start(toy.Blur(), viewer_model.add_image(photo)).layers
    assert np.array_equal(layer.data[key], toy.Blur().apply(photo)[key])


def test_data_acts_as_an_array(viewer_model, start, toy, photo):
    (layer,) = start(toy.Blur(), viewer_model.add_image(photo)).layers
    true = toy.Blur().apply(photo)
    assert np.array_equal(np.asarray(layer.data), true)
    assert np.array_equal(layer.data < 128, true < 128)
    assert layer.data.mean() == true.mean()


def test_preview_reaches_no_script_later_stage_or_file(
    viewer_model, start, toy, photo, as_a_wall, tmp_path
):
    run = start(toy.Blur(), viewer_model.add_image(photo))
    viewer_model.fit_to_view()
    assert live_of(viewer_model).wait(20)
    (layer,), true = run.layers, toy.Blur().apply(photo)
    assert run.result.previews
    assert len(run.result.missing(np.s_[0:2101, 0:2250])) == 9

    preview = run.result.previews[layer.data_level][np.s_[0:200, 0:200]]
    reduced = true[:800, :800].reshape(200, 4, 200, 4).mean((1, 3))
    assert np.abs(preview - reduced).mean() > 2
    assert np.abs(np.asarray(layer.data)[:200, :200] - reduced).max() <= 1
    assert np.array_equal(np.asarray(layer.data[0]), true)
    assert np.array_equal(toy.Cut().apply(layer).compute(), (true >= 128) * 255)
    layer.save(str(tmp_path / "drawing.png"), plugin="napari-mural")
    assert np.array_equal(nm.imread(tmp_path / "drawing.png")[..., 0].compute(), true)


def test_writing_to_what_was_read_leaves_the_layer_alone(viewer_model, start, toy, photo):
    (layer,) = start(toy.Blur(), viewer_model.add_image(photo)).layers
    layer.data[:50, :50][:] = 0
    assert np.array_equal(layer.data[:50, :50], toy.Blur().apply(photo)[:50, :50])


def test_duplicate_keeps_its_result_when_a_parameter_changes(viewer_model, start, toy, photo):
    run = start(toy.Blur(), viewer_model.add_image(photo))
    twin = viewer_model.add_image(copy.deepcopy(run.layers[0].data), contrast_limits=(0, 255))
    run.update(toy.Blur(size=31))
    assert live_of(viewer_model).wait(20)
    assert np.array_equal(twin.data, toy.Blur().apply(photo))
    assert np.array_equal(run.layers[0].data, toy.Blur(size=31).apply(photo))


def test_true_pixels_can_travel_to_another_process(viewer_model, start, photo):
    (layer,) = start(Enhance(), viewer_model.add_image(photo[:200, :300])).layers
    arrived = pickle.loads(pickle.dumps(display_of(layer).exact()))
    assert np.array_equal(arrived, nm.enhance(photo[:200, :300]))
