import numpy as np
import pytest

import napari_mural as nm
from napari_mural.viewer.live import live_of


def test_add_results_gives_what_the_functions_give(viewer_model, sample):
    photo = sample.photo[:200, :260]
    viewer_model.add_image(photo, name="wall")
    enhanced, drawing, chance, mask = layers = nm.add_results(viewer_model)
    assert list(viewer_model.layers)[1:] == layers
    assert np.array_equal(enhanced.data, nm.enhance(photo))
    assert np.array_equal(drawing.data, nm.draw_lines(photo))
    assert np.array_equal(chance.data, nm.detect_damage(photo))
    assert np.array_equal(mask.data, 255 * (np.asarray(chance.data) >= 0.5))
    record = nm.record_of(drawing)
    assert (record.kind, record.source, record.generated) == ("drawing", "wall", True)


def test_enhanced_layer_is_not_enhanced_twice(viewer_model, sample):
    photo = viewer_model.add_image(sample.photo[:64, :64])
    drawing, *_ = nm.add_results(viewer_model, nm.add_results(viewer_model, photo)[0])
    assert [step.stage for step in nm.record_of(drawing).steps].count("enhance") == 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda viewer: None, "holds no photograph"),
        (lambda viewer: "wall", "No layer is named"),
        (lambda viewer: np.zeros((9, 9)), "Expected a layer"),
        (lambda viewer: viewer.add_points(), "Points layer"),
        (lambda viewer: viewer.add_image(np.zeros((5, 40, 3), np.uint8), rgb=False), "a stack"),
    ],
)
def test_unsuitable_layer_is_refused_and_adds_nothing(viewer_model, make, message):
    layer = make(viewer_model)
    before = list(viewer_model.layers)
    with pytest.raises(nm.MuralError, match=message):
        nm.add_results(viewer_model, layer)
    assert list(viewer_model.layers) == before


def test_result_lies_on_its_source_even_after_a_move(viewer_model, start, toy, photo):
    place = {"scale": (0.5, 0.5), "translate": (7, -3), "rotate": 20, "shear": [0.1]}
    source = viewer_model.add_image(photo, units=("mm", "mm"), **place)
    (layer,) = start(toy.Blur(), source).layers
    assert np.allclose(layer.data_to_world((50, 90)), source.data_to_world((50, 90)))
    source.affine = [[0, 1, 5], [-1, 0, 2], [0, 0, 1]]
    assert np.allclose(layer.data_to_world((50, 90)), source.data_to_world((50, 90)))
    assert layer.units == source.units
    assert nm.record_of(layer).pixel_size_mm == 0.5


def test_parameter_redoes_only_the_later_stages_of_a_fused_tile(viewer_model, start, toy, photo):
    run, live = start(toy.Both(), viewer_model.add_image(photo)), live_of(viewer_model)
    assert live.wait(20)
    toy.calls.clear()
    run.update(toy.Both(at=60))
    assert live.wait(20)
    assert toy.calls == ["cut"] * 9
    assert np.array_equal(run.layers[0].data, toy.Both(at=60).apply(photo))
    assert nm.record_of(run.layers[0]).steps[-1].parameters["at"] == 60


def test_layer_made_from_a_result_follows_it(viewer_model, start, toy, photo):
    first, live = start(toy.Blur(), viewer_model.add_image(photo)), live_of(viewer_model)
    second = start(toy.Cut(), first.layers[0])
    first.update(toy.Blur(size=41))
    assert live.wait(20)
    assert np.array_equal(second.layers[0].data, toy.Both(size=41).apply(photo))
    toy.calls.clear()
    second.update(toy.Cut(at=60))
    assert live.wait(20)
    assert toy.calls == ["cut"] * 9


def test_new_source_data_gives_a_new_result(viewer_model, start, toy, photo):
    source = viewer_model.add_image(photo)
    run = start(toy.Blur(), source)
    source.data = photo[:300, :200]
    assert live_of(viewer_model).wait(20)
    assert len(viewer_model.layers) == 2
    assert np.array_equal(run.layers[0].data, toy.Blur().apply(source.data))


def test_threshold_acts_without_computing(viewer_model, start, toy, photo):
    run = start(toy.Bright(), viewer_model.add_image(photo))
    assert live_of(viewer_model).wait(20)
    toy.calls.clear()
    run.set_threshold(0.75)
    mask = run.layers[1]
    assert np.array_equal(mask.data, 255 * (photo >= 192))
    assert nm.record_of(mask).steps[-1].parameters == {"threshold": 0.75}
    assert toy.calls == []
