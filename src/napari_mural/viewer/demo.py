"""The sample mural as layers, and a window that shows every result."""

from pathlib import Path
from typing import Any

from napari_mural.records import Record


def sample_layers() -> list[tuple[Any, dict[str, Any], str]]:
    """The sample's photograph, over its true lines and damage."""
    from napari_mural.training.sample import sample_mural
    from napari_mural.viewer.layers import look_of

    mural, name = sample_mural(), "sample mural"
    lines = look_of(Record(kind="drawing", source=name))
    damage = look_of(Record(kind="damage", source=name), mask=True)
    return [
        (mural.lines, lines | {"name": "true lines", "visible": False}, "image"),
        (mural.damage, damage | {"name": "true damage", "visible": False}, "image"),
        (mural.photo, look_of(Record(source=name)) | {"name": name}, "image"),
    ]


def show_demo(viewer: Any, path: Path | None = None) -> None:
    """Open an image or the sample in `viewer`, with all results side by side and the widgets."""
    from napari_mural.viewer.compare import comparison_of
    from napari_mural.viewer.files import read_layers
    from napari_mural.viewer.runs import add_results

    for data, options, _ in read_layers(path) if path else sample_layers():
        photo = viewer.add_image(data, **options)
    results = add_results(viewer, photo)
    widgets = ("Line drawing", "Detect damage", "Enhance", "Refine", "Compare")
    docks = [viewer.window.add_plugin_dock_widget("napari-mural", name)[0] for name in widgets]
    docks[0].raise_()
    comparison_of(viewer).side_by_side([photo, *results[:-2], results[-1]])


def open_demo(path: Path | None = None) -> None:
    """Open napari with all results for an image, or for the sample, until its window is closed."""
    # On Windows torch's libraries fail to load once PyQt's are there: pytorch issue 166628.
    import torch  # noqa: F401, I001

    import napari

    viewer = napari.Viewer(title="napari-mural", show=False)
    try:
        show_demo(viewer, path)
    except Exception:
        viewer.close()
        raise
    viewer.show()
    viewer.fit_to_view()
    napari.run()
