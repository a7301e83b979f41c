import pytest
from qtpy.QtCore import Qt

from napari_mural.viewer.demo import sample_layers


@pytest.fixture(scope="session")
def sample_corner():
    return [(data[300:500, 500:800], options) for data, options, _ in sample_layers()]


@pytest.fixture
def mural(viewer, sample_corner):
    """A corner of the sample mural in the window, over its true lines and damage."""
    for data, options in sample_corner:
        layer = viewer.add_image(data.copy(), **options)
    return layer


@pytest.fixture
def dock(viewer):
    def dock(name):
        frame, widget = viewer.window.add_plugin_dock_widget("napari-mural", name)
        frame.raise_()
        return widget

    return dock


@pytest.fixture
def click(qtbot):
    return lambda button: qtbot.mouseClick(button.native, Qt.MouseButton.LeftButton)


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)
