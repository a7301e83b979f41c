"""Whether a napari window can open here."""

import subprocess
import sys
from importlib.util import find_spec

# Qt aborts its process when it cannot load a platform plugin, so the trial gets its own.
_TRIAL = """
import os
from qtpy.QtGui import QGuiApplication, QOpenGLContext
app = QGuiApplication([])
hidden = app.platformName() in ("offscreen", "minimal")
os._exit(3 if hidden else 0 if QOpenGLContext().create() else 4)
"""
_NO_CORE_FILE = "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))"


def why_no_window() -> str | None:
    if not (find_spec("PyQt6") or find_spec("PySide6")):
        return 'Qt is not installed (pip install "napari-mural[app]")'
    code = _TRIAL if sys.platform == "win32" else _NO_CORE_FILE + _TRIAL
    try:
        # -P keeps files in the current folder from being imported.
        trial = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, timeout=60)
    except subprocess.TimeoutExpired:
        return "the screen does not answer"
    if trial.returncode == 0:
        return None
    if trial.returncode == 4:
        return "the screen has no OpenGL"
    if b"ImportError" in trial.stderr or b"QtBindingsNotFoundError" in trial.stderr:
        return "Qt lacks a system library"
    return "Qt finds no screen that it can use"
