"""Print the seconds of one feature: `feature.py console|widget FEATURE INPUT OUTPUT DEVICE`."""

import sys
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

import napari_mural as nm

WIDGETS = {
    "enhance": "Enhance",
    "lines": "Line drawing",
    "refine": "Refine",
    "damage": "Detect damage",
    "score": "Line drawing",
    "survey": "Survey",
    "trace": "Trace strokes",
}


def console(feature, source, output, device):
    """On an array in memory, once the libraries and the model are loaded."""
    function = {
        "enhance": nm.enhance,
        "lines": partial(nm.draw_lines, device=device),
        "refine": partial(nm.refine_lines, device=device),
        "damage": partial(nm.detect_damage, device=device),
        "score": nm.metrics.score_drawing,
        "survey": lambda mask: nm.survey_damage(mask).write(output, overwrite=True),
        "trace": lambda drawing: nm.trace_strokes(drawing).write(output, overwrite=True),
    }[feature]
    image = np.asarray(nm.imread(source))
    if feature not in ("enhance", "lines", "damage"):
        image = np.ascontiguousarray(image[..., 0])
    function(image[:720, :720])
    began = perf_counter()
    function(image)
    return perf_counter() - began


def widget(feature, source, output, device):
    """From the first click in a new window until the whole image is done."""
    import napari
    from events import pause, until

    from napari_mural.widgets.readout import Readout

    viewer = napari.Viewer()
    panel = viewer.window.add_plugin_dock_widget("napari-mural", WIDGETS[feature])[1]
    (layer,) = viewer.open(source, plugin="napari-mural")
    pause(1)
    began = perf_counter()
    if feature in ("survey", "trace"):
        panel.write(output, overwrite=True)
        until(lambda: panel.written.value or panel.fault.value)
    elif feature == "score":
        readout = Readout(viewer, "drawing")
        readout.scope.value = "whole image"
        until(lambda: readout.follow(layer) or readout.readings)
    else:
        if "device" in panel.fields.controls:
            panel.fields.controls["device"].value = device
        panel.start()
        until(lambda: panel.status.value.startswith("Scale") or panel.fault.value)
        panel.whole.start.native.click()
        until(lambda: "whole image is done" in panel.status.value or panel.fault.value)
    seconds, fault = perf_counter() - began, panel.fault.value
    viewer.close()
    return sys.exit(fault) if fault else seconds


if __name__ == "__main__":
    interface, feature, source, output, device = sys.argv[1:]
    run = {"console": console, "widget": widget}[interface]
    print(run(feature, Path(source), Path(output), device))
