"""Save and open projects, and say whether the work is safe."""

from pathlib import Path
from textwrap import shorten
from typing import Any

from magicgui.widgets import Container, PushButton
from qtpy.QtWidgets import QFileDialog

from napari_mural.project.folder import MANIFEST
from napari_mural.viewer.capture import left_out
from napari_mural.viewer.layers import is_picture
from napari_mural.viewer.project import open_project, project_of, save_project
from napari_mural.widgets.controls import agreed, button, row
from napari_mural.widgets.panel import Note, Panel


class ProjectBar(Container):
    """Call `poll` often."""

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self.save: PushButton = button(
            "Save project…", self._save, "Name a folder. From then on each edit is saved in it."
        )
        self.open = button("Open project…", self._open, f"Choose a project's {MANIFEST}.")
        self.state = Note(style="color: #969ca4")
        super().__init__(widgets=[row(self.open, self.save), self.state], labels=False)
        self.margins = (0, 0, 0, 0)

    def poll(self) -> None:
        project = project_of(self._panel.viewer)
        if project is None:
            self.state.say("Edits are not saved until there is a project.")
        elif project.error:
            self.state.say(f"NOT SAVED. {project.error}")
        else:
            self.state.say(f"{'Saving' if project.saving else 'Saved'} in {project.path.name}")

    def _save(self) -> None:
        viewer = self._panel.viewer
        name = next((layer.name for layer in viewer.layers if is_picture(layer)), "wall")
        path, _ = QFileDialog.getSaveFileName(self.native, "New project", f"{name} project")
        if path:
            with self._panel.faults_shown():
                save_project(viewer, path, wait=False)

    def _open(self) -> None:
        viewer = self._panel.viewer
        path, _ = QFileDialog.getOpenFileName(self.native, "Open project", "", f"({MANIFEST})")
        project = project_of(viewer)
        unsaved = left_out(viewer) if project and not project.error else viewer.layers
        names = shorten(", ".join(layer.name for layer in unsaved), 200)
        question = f"These layers are saved in no project: {names}. Close them, and lose any edits?"
        if path and (not unsaved or agreed(self, question)):
            with self._panel.faults_shown():
                open_project(viewer, Path(path), replace=True)


class ProjectWidget(Panel):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.project = ProjectBar(self)
        about = Note(
            "A project holds the pictures, parameters, models, scale, strokes, corrections and "
            "decisions. Its folder can be moved."
        )
        self.fill(about, self.project, self.fault)

    def poll(self) -> None:
        self.project.poll()
