import numpy as np
import pytest

import napari_mural as nm
from napari_mural.viewer.demo import show_demo
from napari_mural.viewer.layers import is_ink
from napari_mural.widgets import stages
from napari_mural.widgets.fields import Fields

pytestmark = pytest.mark.window


def figures(widget):
    return {reading.name: reading.text for reading in widget.readout.readings}


@pytest.mark.parametrize("name", ["Enhance", "DrawLines", "RefineLines", "DetectDamage", "HeatMap"])
def test_controls_offer_every_field_at_its_default(qapp, name):
    stage = getattr(stages, name).stage
    fields = Fields(stage)
    assert fields.controls.keys() == stage.model_fields.keys()
    assert fields.read().model_dump() == stage().model_dump()


@pytest.mark.parametrize(
    ("name", "function", "figure"),
    [
        ("Enhance", "enhance", "Contrast"),
        ("Line drawing", "draw_lines", "LCI"),
        ("Refine", "refine_lines", "LCI"),
        ("Detect damage", "detect_damage", "Damaged share"),
    ],
)
def test_button_adds_what_the_function_gives(
    viewer, mural, dock, click, until, name, function, figure
):
    widget = dock(name)
    source = widget.layer.value
    assert source.name == ("true lines" if name == "Refine" else "sample mural")
    click(widget.button)
    until(lambda: figure in figures(widget))
    assert np.array_equal(viewer.layers[3].data, getattr(nm, function)(source.data))
    assert widget.readout.heading.value.startswith("For the view")


def test_heat_map_follows_the_choice_of_what_to_show(viewer, mural, dock, click, until):
    widget = dock("Heat map")
    click(widget.button)
    until(lambda: "sample mural heat map" in viewer.layers)
    layer = viewer.layers[-1]
    assert np.array_equal(layer.data, nm.heat_map(mural.data))
    first = widget.run.result
    widget.fields.controls["of"].value = "h1"
    until(lambda: widget.run.result is not first)
    assert np.array_equal(layer.data, nm.heat_map(mural.data, of="h1"))


def test_scale_is_presented_as_the_control_of_detail(mural, dock, click, until):
    widget = dock("Enhance")
    assert "detail" in widget.fields.controls["scale"].label
    click(widget.button)
    until(lambda: "lower gives more detail" in widget.status.value)


def test_parameter_changes_the_layer_in_place(viewer, mural, dock, click, until):
    widget = dock("Enhance")
    click(widget.button)
    until(lambda: figures(widget))
    before = figures(widget)
    widget.fields.controls["clip_limit"].value = 6
    until(lambda: figures(widget) not in ({}, before))
    assert len(viewer.layers) == 4
    assert np.array_equal(viewer.layers[-1].data, nm.enhance(mural.data, clip_limit=6))


def test_readout_follows_the_reference_the_view_and_the_scope(viewer, mural, dock, click, until):
    widget = dock("Line drawing")
    widget.ink.value = True
    click(widget.button)
    widget.readout.reference.value = viewer.layers["true lines"]
    until(lambda: "F" in figures(widget))
    drawing = viewer.layers[-1]
    assert is_ink(drawing)
    viewer.scene.camera.zoom *= 4
    until(lambda: figures(widget) and "300 × 200" not in widget.readout.heading.value)
    widget.readout.scope.value = "whole image"
    until(lambda: widget.readout.heading.value == "For the whole image, 300 × 200 px")
    whole = nm.metrics.score_drawing(np.asarray(drawing.data), viewer.layers["true lines"].data)
    assert widget.readout.readings == nm.metrics.readout(whole)


def test_readout_follows_the_threshold_and_a_brush_stroke(viewer, mural, dock, click, until):
    widget = dock("Detect damage")
    truth = viewer.add_labels(np.zeros((200, 300), np.uint8))
    click(widget.button)
    widget.readout.scope.value, widget.readout.reference.value = "whole image", truth
    widget.threshold.value = 0.2
    until(lambda: "MAE" in figures(widget))
    share = np.mean(np.asarray(viewer.layers[-2].data) >= 0.2)
    assert figures(widget)["Damaged share"] == f"{share:.2%}"
    before = figures(widget)
    truth.brush_size = 150
    truth.paint((100, 150), 1)
    until(lambda: figures(widget) not in ({}, before))
    truth.undo()
    until(lambda: figures(widget) == before)


def test_faults_are_one_line(viewer, dock, click, until, tmp_path):
    widget = dock("Line drawing")
    click(widget.button)
    assert widget.fault.value == "No layer suits: open a photograph first."
    viewer.add_image(np.zeros((64, 64), np.uint8))
    widget.fields.controls["model"].value = tmp_path / "lost.safetensors"
    click(widget.button)
    until(lambda: "lost.safetensors: the model file is missing" in widget.fault.value)
    assert len(viewer.layers) == 1


def test_tracing_given_as_a_photograph_is_pointed_out(viewer, sample_corner, dock, until):
    viewer.add_image(sample_corner[0][0], name="tracing")
    widget = dock("Detect damage")
    until(lambda: "'tracing' looks like a drawing" in widget.doubt.value)
    viewer.add_image(sample_corner[-1][0])
    until(lambda: not widget.doubt.value)


def test_demo_shows_every_result_and_its_widgets_act_on_them(viewer, sample_corner, dock, tmp_path):
    nm.imwrite(tmp_path / "wall.png", sample_corner[-1][0])
    show_demo(viewer, tmp_path / "wall.png")
    shown = [nm.record_of(layer).kind for layer in viewer.layers if layer.visible]
    assert shown == ["photo", "enhanced", "drawing", "damage"]
    assert dock("Line drawing").run.layers == [viewer.layers["wall drawing"]]
