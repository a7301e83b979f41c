"""Save the work in a viewer, keep it saved, and open it again."""

from __future__ import annotations

import os
import sys
import weakref
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from time import monotonic
from typing import Any

from napari.utils.notifications import show_error

from napari_mural.errors import MuralError
from napari_mural.io.faults import reading
from napari_mural.project.folder import MANIFEST, Folder
from napari_mural.project.manifest import Manifest
from napari_mural.project.parts import Parts
from napari_mural.viewer.capture import Capture
from napari_mural.viewer.live import for_each_viewer, live_of, unwrapped
from napari_mural.viewer.restore import restore
from napari_mural.viewer.workers import one_line

_LOOK_MILLISECONDS = 200
_RETRY_SECONDS = 3

_open_in = for_each_viewer(lambda _: list["Project"]())


class Project:
    """Follows a viewer until its last layer is deleted. Use it on the GUI thread."""

    def __init__(self, viewer: Any, folder: Folder) -> None:
        self._viewer: Callable[[], Any] = weakref.ref(viewer)
        self._folder = folder
        self.capture = Capture(Parts(folder))
        self.error: str | None = None
        self._sent: Manifest | None = None
        self._retry_at = 0.0
        # Python waits for this thread before it ends, so a last edit is not lost.
        self._writer = ThreadPoolExecutor(1, "mural-project")
        self._write: Future[None] | None = None
        self._timer: Any = None

    @property
    def path(self) -> Path:
        return self._folder.path

    @property
    def saving(self) -> bool:
        return self._write is not None

    def save(self) -> None:
        """Save now, and wait for it. With a Qt event loop, edits are saved without this."""
        self._retry_at = 0
        self._send(tidy=True)
        self._collect()
        if self.error:
            raise MuralError(self.error)

    def close(self) -> None:
        """Stop following the viewer. What is being written is finished."""
        if self._timer:
            self._timer.stop()
        viewer = self._viewer()
        if viewer is not None and self in _open_in(viewer):
            _open_in(viewer).clear()
            viewer.layers.events.removing.disconnect(self._keep_all)
            viewer.layers.events.removed.disconnect(self._removed)

    def follow(self, saved: Manifest | None = None) -> None:
        viewer, self._sent = self._viewer(), saved
        if earlier := project_of(viewer):
            earlier.close()
        _open_in(viewer).append(self)
        viewer.layers.events.removing.connect(self._keep_all)
        viewer.layers.events.removed.connect(self._removed)
        qt = sys.modules.get("qtpy.QtCore")
        if qt and (application := qt.QCoreApplication.instance()):
            self._timer = qt.QTimer()
            self._timer.timeout.connect(self._look)
            self._timer.start(_LOOK_MILLISECONDS)
            application.aboutToQuit.connect(self._keep_all)
        self._send(tidy=True)

    def _look(self) -> None:
        if self._viewer() is None:
            self.close()
        elif self._write is None:
            self._send(tidy=True)
        elif self._write.done():
            self._collect()

    def _keep_all(self) -> None:
        # Closing a window deletes its layers one by one, which must not empty the project.
        if self._viewer() is not None and project_of(self._viewer()) is self:
            self._retry_at = 0
            self._send(tidy=False)

    def _removed(self) -> None:
        if not any(layer in self.capture.layers for layer in self._viewer().layers):
            self.close()

    def _send(self, *, tidy: bool) -> None:
        if monotonic() < self._retry_at:
            return
        try:
            manifest = self.capture.manifest(self._viewer(), tidy=tidy)
        except Exception as error:
            self._fail(error)
            return
        if manifest != self._sent:
            writers, self._sent = dict(self.capture.parts.writers), manifest
            self._write = self._writer.submit(self._folder.write, manifest, writers)

    def _collect(self) -> None:
        write, self._write = self._write, None
        if write and isinstance(error := write.exception(), Exception):
            self._fail(error)
        elif write:
            self.error = None

    def _fail(self, error: Exception) -> None:
        if self.error != (message := one_line(error)):
            show_error(f"The project is NOT saved. {message}")
        self.error, self._sent, self._retry_at = message, None, monotonic() + _RETRY_SECONDS


def project_of(viewer: Any) -> Project | None:
    return next(iter(_open_in(viewer)), None)


def save_project(viewer: Any, path: str | os.PathLike[str], *, wait: bool = True) -> Project:
    """Save the viewer's work in a new or empty folder, and every later edit as it is made."""
    viewer, folder = unwrapped(viewer), Folder(path)
    earlier = project_of(viewer)
    if earlier and earlier.path == folder.path:
        earlier.save()
        return earlier
    project = Project(viewer, folder)
    project.capture.layers.update(earlier.capture.layers if earlier else {})
    if not project.capture.manifest(viewer).layers:
        raise MuralError("There is nothing to save: open a photograph first.")
    folder.create()
    project.follow()
    if wait:
        project.save()
    return project


def open_project(viewer: Any, path: str | os.PathLike[str], *, replace: bool = False) -> Project:
    """Open a saved project, whose results then fill in anew. Edits are saved as they are made.

    The viewer must be empty, unless its layers may be deleted, as `replace` says.
    """
    viewer, folder = unwrapped(viewer), Folder(path)
    # It must be there before any layer is removed, which it makes safe.
    live = live_of(viewer)
    before, earlier = list(viewer.layers), project_of(viewer)
    if before and not replace:
        raise MuralError("The viewer holds layers already: delete them, or give replace=True.")
    if earlier and not earlier.error:
        earlier.save()
    manifest, project = folder.read(), Project(viewer, folder)
    if earlier:
        earlier.close()
    # The old layers stay until the new ones are whole, but must leave their names to them.
    names = [layer.name for layer in before]
    for layer in before:
        layer.name = f"{layer.name} (closing)"
    try:
        with reading(folder.path / MANIFEST):
            restore(viewer, manifest, project.capture)
    except MuralError:
        _remove(viewer, [layer for layer in viewer.layers if layer not in before])
        for layer, name in zip(before, names, strict=True):
            layer.name = name
        if earlier:
            earlier.follow()
        raise
    _remove(viewer, before)
    for layer in project.capture.pixels:
        project.capture.watch(layer)
    live.tick()
    viewer.fit_to_view()
    # Only looking at a project writes nothing, so it may lie on a read-only disk.
    project.follow(project.capture.manifest(viewer))
    return project


def _remove(viewer: Any, layers: list[Any]) -> None:
    for layer in reversed(layers):
        viewer.layers.remove(layer)
