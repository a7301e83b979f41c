"""Real napari windows for the tests marked `window`, on Xvfb where there is no screen."""

import os
import shutil
import subprocess
import sys
from functools import cache

import pytest

# With no settings file, napari neither reads nor changes those of whoever runs the tests.
os.environ["NAPARI_CONFIG"] = ""

_PROBE = """
from qtpy.QtGui import QGuiApplication, QOpenGLContext
application = QGuiApplication([])
assert QOpenGLContext().create(), "no OpenGL"
"""


def _start_xvfb(config):
    """Xvfb picks a free display, and writes its number once it is ready."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1200x24", "-nolisten", "tcp"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    config.add_cleanup(server.communicate)
    config.add_cleanup(server.terminate)
    if number := server.stdout.readline().strip():
        os.environ["DISPLAY"] = f":{number}"


@cache
def _why_no_window(config):
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        if not shutil.which("Xvfb"):
            return "there is no screen, and Xvfb is not installed"
        _start_xvfb(config)
    # Qt aborts the whole process when it cannot reach a screen.
    probe = subprocess.run([sys.executable, "-c", _PROBE], capture_output=True, text=True)
    if probe.returncode:
        lines = [line for line in probe.stderr.splitlines() if "qt.qpa" in line]
        return (lines or probe.stderr.splitlines()[-1:] or ["Qt did not start"])[0]
    return None


def pytest_runtest_setup(item):
    if item.get_closest_marker("window") and (reason := _why_no_window(item.config)):
        if os.environ.get("NAPARI_MURAL_REQUIRE_WINDOW") == "1":
            pytest.fail(f"No window can open: {reason}", pytrace=False)
        pytest.skip(f"No window can open: {reason}")


@pytest.fixture(scope="session")
def sample():
    """The sample mural, which is slow to draw. Leave its arrays as they are."""
    from napari_mural.training.sample import sample_mural

    return sample_mural()


@pytest.fixture
def viewer(qapp):
    """A napari window that is on the screen. Mark its tests `window`."""
    import napari

    viewer = napari.Viewer()
    viewer.window.resize(1200, 900)
    yield viewer
    if viewer in napari.Viewer._instances:
        viewer.close()


@pytest.fixture
def viewer_model():
    """A viewer with no window."""
    import npe2
    from napari.components import ViewerModel

    if "napari-mural" not in npe2.PluginManager.instance():
        npe2.PluginManager.instance().discover()
    viewer = ViewerModel()
    yield viewer
    viewer.layers.clear()
