"""From a damage mask to checked regions, quantities, maps and a report."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from magicgui.widgets import ComboBox, LineEdit, Select, SpinBox
from qtpy.QtWidgets import QFileDialog

from napari_mural.errors import MuralError
from napari_mural.io import Progress
from napari_mural.io.threads import share
from napari_mural.survey import Survey
from napari_mural.survey.deliver import NAMES
from napari_mural.survey.report import figure
from napari_mural.viewer.display import display_of
from napari_mural.viewer.kinds import likely_kind
from napari_mural.viewer.layers import is_picture, source_of
from napari_mural.viewer.surveying import (
    change_work,
    is_class,
    is_mask,
    plan_survey,
    uncover,
    wall_of,
    work_on,
)
from napari_mural.widgets.brush import BrushBar
from napari_mural.widgets.controls import TaskBar, agreed, button
from napari_mural.widgets.panel import Fold, LayerChoice, Note, Panel, group
from napari_mural.widgets.project import ProjectBar
from napari_mural.widgets.review import Review
from napari_mural.widgets.scale import ScaleBox


class SurveyWidget(Panel):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self._surveyed: tuple[Any, ...] | None = None
        self._summed: tuple[Any, ...] | None = None
        self._chosen: Any = None
        self._masks: list[Any] = []
        self.project = ProjectBar(self)
        self.mask: Any = LayerChoice(self.viewer, is_mask, label="Mask")
        self.background = LayerChoice(self.viewer, _is_background, "none", label="Background")
        self.background.tooltip = "The photograph or drawing under the damage, in the report."
        self.scale = ScaleBox(self, lambda: [self.mask.value, self.background.value])
        self.settings: dict[str, Any] = {
            "title": LineEdit(label="Title", tooltip="The wall's name, for the report."),
            "min_area": SpinBox(label="Least area, px", max=10**9),
            "crack_width": SpinBox(label="Widest crack, px", max=100),
            "damage_is": ComboBox(
                label="Damage is",
                choices=[("as usual", None), ("white", "white"), ("black", "black")],
            ),
        }
        self.settings["crack_width"].native.setSpecialValueText("automatic")
        self.classes = Select(label="With kinds", choices=lambda _: self._other_masks())
        self.classes.tooltip = "Other masks to survey too. Each layer's name becomes a kind."
        self._further = group(self.classes)
        self._further.max_height = 50
        self.button = button("Survey", self.start, "Find and measure every region of damage.")
        self.task = TaskBar(self)
        self.summary, self.stale, self.written = Note(), Note(style="color: #e6a100"), Note()
        self.review = Review(self)
        self.brush = BrushBar(self, self.mask, "damage", size=20)
        self.export = button("Export report and maps…", self._ask_folder, ", ".join(NAMES))
        self.more = Fold("More settings", group(*self.settings.values()))
        self.fill(
            *(group(self.mask, self.background), self._further, self.scale, self.more, self.button),
            *(self.task, self.fault, self.summary, self.review),
            *(Note("Correct the mask:"), self.brush, self.stale),
            *(self.export, self.written, self.project),
        )
        self.native.widget().layout().setStretchFactor(self.review.native, 100)
        for name, control in self.settings.items():
            control.changed.connect(partial(self._set, name))
        self.native.destroyed.connect(self.task.stop)

    def start(self) -> None:
        with self.faults_shown():
            mask, state = self._checked_mask(), self._state()
            work = plan_survey(self.viewer, mask, self._classes())
            uncover(self.viewer, mask)
            self.task.start("Surveying", work, partial(self._take, mask, state))

    def write(self, folder: Path, *, overwrite: bool = False) -> None:
        """Export the mask as it is now, which is surveyed again if it may have changed."""
        with self.faults_shown():
            mask, state, size = self._checked_mask(), self._state(), self.scale.read()
            followed = all(map(display_of, (mask, *self._classes().values())))
            current = self.review.survey if followed and state == self._surveyed else None
            resurvey = plan_survey(self.viewer, mask, self._classes())
            under, title = self.background.value, work_on(self.viewer, mask).title
            background = None if under is None else source_of(under)

            def work(progress: Progress) -> Survey:
                survey = current or resurvey(share(progress, 0, 50, 100))
                survey.set_pixel_size(size)
                rest = share(progress, 0 if current else 50, 100, 100)
                survey.write(
                    folder, background=background, title=title, overwrite=overwrite, progress=rest
                )
                return survey

            def done(survey: Survey) -> None:
                if survey is not current:
                    self._take(mask, state, survey)
                self.written.say(f"Wrote report.html, the table and the maps to {folder}")

            self.written.say(None)
            self.task.start("Exporting", work, done)

    def poll(self) -> None:
        if not self.task.busy:
            self._follow_masks()
        if self.mask.value is not self._chosen:
            self._choose(self.mask.value)
        for part in (self.project, self.scale, self.task, self.brush, self.review):
            part.poll()
        for control in (self.button, self.export, self.review, self.mask, self.scale):
            control.enabled = not self.task.busy
        survey = self.review.survey
        outdated = survey and self._surveyed != self._state()
        self.stale.say("The table is out of date: Survey again." if outdated else None)
        if not self.task.busy and self._summed != (now := (self.review.version, self.scale.value)):
            self._summed = now
            if survey:
                survey.set_pixel_size(self.scale.value)
                self.review.table.update_cells()
            self.summary.say(_summary(survey) if survey else None)

    def _follow_masks(self) -> None:
        """Turn to a new mask, and count the classes of a taught model in."""
        new = [layer for layer in self.mask.choices if layer not in self._masks]
        self._masks = list(self.mask.choices)
        if whole := [layer for layer in new if layer.visible and not is_class(layer)]:
            self.mask.value = whole[0]
        others = [layer for _, layer in self._other_masks()]
        if new or list(self.classes.choices) != others:
            wall = wall_of(self.viewer, self.mask.value) if others else None
            taught = [each for each in new if is_class(each) and wall_of(self.viewer, each) is wall]
            ticked = (*self.classes.value, *taught)
            self.classes.reset_choices()
            self.classes.value = [layer for layer in others if layer in ticked]
        self._further.native.setHidden(not others)

    def _choose(self, mask: Any) -> None:
        earlier, self._chosen = self._chosen, mask
        if mask is not None and earlier is wall_of(self.viewer, mask):
            # The mask was copied for correcting, and its survey is only out of date.
            return
        self.review.take(None, None)
        self.written.say(None)
        if mask is None:
            return
        work = work_on(self.viewer, mask)
        for name, control in self.settings.items():
            value = getattr(work, name)
            with control.changed.blocked():
                control.value = round(value or 0) if isinstance(control, SpinBox) else value
        fitting = [
            layer
            for layer in (wall_of(self.viewer, mask), *self.viewer.layers)
            if layer in self.background.choices
            and (layer.level_shapes[0] == mask.level_shapes[0]).all()
        ]
        self.background.value = next(iter(fitting), None)

    def _set(self, name: str, value: Any) -> None:
        if self.mask.value is not None:
            value = value or None if name == "crack_width" else value
            change_work(self.viewer, self.mask.value, **{name: value})

    def _checked_mask(self) -> Any:
        self.poll()
        if self.mask.value is None:
            raise MuralError("There is no mask: run Detect damage first, or open a mask.")
        self.scale.read()
        return self.mask.value

    def _other_masks(self) -> list[tuple[str, Any]]:
        mask = self.mask.value
        same = (mask, wall_of(self.viewer, mask)) if mask is not None else ()
        return [(each.name, each) for each in self.mask.choices if each not in same]

    def _classes(self) -> dict[str, Any]:
        return {layer.name: layer for layer in self.classes.value}

    def _state(self) -> tuple[Any, ...]:
        """Changes whenever the regions would, as far as can be known without reading the masks."""
        mask = self.mask.value
        work, layers = work_on(self.viewer, mask), (mask, *self._classes().values())
        tokens = [(each, (display := display_of(each)) and display.token) for each in layers]
        return (tokens, list(self._classes()), work.min_area, work.crack_width, work.damage_is)

    def _take(self, mask: Any, state: tuple[Any, ...], survey: Survey) -> None:
        if mask is self.mask.value:
            self._surveyed = state
            self.review.take(mask, survey)

    def _ask_folder(self) -> None:
        with self.faults_shown():
            self._checked_mask()
            title = "Folder for the report and maps"
            if chosen := QFileDialog.getExistingDirectory(self.native, title):
                folder = Path(chosen)
                taken = [name for name in NAMES if (folder / name).exists()]
                if not taken or agreed(self, f"Replace {', '.join(taken)}?"):
                    self.write(folder, overwrite=bool(taken))


def _is_background(layer: Any) -> bool:
    return is_picture(layer) and likely_kind(layer) in ("photo", "enhanced", "drawing")


def _summary(survey: Survey) -> str:
    counts, areas = Counter[str](), Counter[str]()
    for region in survey.regions:
        counts[region.status] += 1
        areas[region.status] += round(region.area)
    sheet = survey.sheet
    unit = "mm²" if sheet.unit == "mm" else "px"
    lines = [
        f"{counts[status]} {status}: {figure(areas[status] * sheet.size**2)} {unit}"
        for status in ("proposed", "confirmed", "rejected")
        if counts[status]
    ]
    if survey.unmatched:
        lines.append(f"Earlier decisions that fit no region now: {len(survey.unmatched):,}")
    return "\n".join([*(lines or ["No damage was found."]), *survey.notes])
