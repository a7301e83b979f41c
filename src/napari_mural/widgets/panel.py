"""What every widget of the plugin is built on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from magicgui.widgets import ComboBox, Container, Label, PushButton
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QComboBox, QFrame, QLabel, QSizePolicy

from napari_mural.errors import MuralError
from napari_mural.viewer.live import unwrapped

_POLL_MILLISECONDS = 100
_MIN_WIDTH = 340
_LABEL_WIDTH = 90


class Note(Label):
    """Wrapped plain text that takes no room while it is empty."""

    def __init__(self, text: str = "", style: str = "") -> None:
        super().__init__()
        self.native.setTextFormat(Qt.TextFormat.PlainText)
        self.native.setWordWrap(True)
        self.native.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.native.setStyleSheet(style)
        self.native.setText(text)
        if not text:
            self.native.hide()

    def say(self, text: str | None) -> None:
        self.value = text or ""
        self.native.setHidden(not text)


def group(*widgets: Any, labels: bool = True, **options: Any) -> Container:
    """Widgets that sit flush inside a panel."""
    container = Container(widgets=widgets, labels=labels, **options)
    for label in container.native.findChildren(QLabel) if labels else ():
        label.setMinimumWidth(max(label.minimumWidth(), _LABEL_WIDTH))
    container.margins = (0, 0, 0, 0)
    return container


class Fold(Container):
    """`content` under a heading that unfolds it."""

    def __init__(self, title: str, content: Any) -> None:
        self._title, self.content = title, content
        self.heading = PushButton()
        self.heading.native.setStyleSheet(
            "text-align: left; background: transparent; padding: 2px 0"
        )
        super().__init__(widgets=[self.heading, content], labels=False)
        self.margins = (0, 0, 0, 0)
        self.heading.changed.connect(self._toggle)
        self._unfold(False)

    def _toggle(self) -> None:
        self._unfold(self.content.native.isHidden())

    def _unfold(self, unfolded: bool) -> None:
        self.heading.text = f"{'▾' if unfolded else '▸'} {self._title}"
        self.content.native.setHidden(not unfolded)


class LayerChoice(ComboBox):
    """The viewer's layers that `suits` accepts, topmost first, and `nothing` if that is named."""

    def __init__(
        self, viewer: Any, suits: Callable[[Any], bool], nothing: str | None = None, **options: Any
    ) -> None:
        def choices(_: object) -> list[tuple[str, Any]]:
            layers = [(layer.name, layer) for layer in reversed(viewer.layers) if suits(layer)]
            return [(nothing, None), *layers] if nothing else layers

        super().__init__(choices=choices, **options)
        policy = QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        self.native.setSizeAdjustPolicy(policy)
        for name in ("inserted", "removed", "reordered", "renamed"):
            getattr(viewer.layers.events, name).connect(self._layers_changed)

    def _layers_changed(self) -> None:
        try:
            self.reset_choices()
        except RuntimeError:
            # Qt has deleted the closed widget, and Python has yet to collect it.
            return


class Panel(Container):
    """A scrolling column of widgets, whose `poll` is called ten times a second while it shows."""

    def __init__(self, viewer: Any) -> None:
        super().__init__(labels=False, scrollable=True)
        self.viewer = unwrapped(viewer)
        self._was_shown = False
        self.native.destroyed.connect(self.rest)
        self.fault = Note(style="color: #f0786e")
        self.native.setFrameShape(QFrame.Shape.NoFrame)
        self._timer = QTimer(self.native)
        self._timer.timeout.connect(self._poll_if_shown)
        self._timer.start(_POLL_MILLISECONDS)

    @property
    def native(self) -> Any:
        """The scroll area. napari docks `native`, which would else be the column inside it."""
        return self.root_native_widget

    def fill(self, *widgets: Any) -> None:
        self.extend(widgets)
        self.native.widget().layout().addStretch()
        self.native.setMinimumWidth(_MIN_WIDTH)

    def poll(self) -> None:
        """Bring the widgets up to date with the work that goes on in the background."""

    def rest(self) -> None:
        """Stop work that serves only the eye: the panel is hidden or closed. Touch no control."""

    @contextmanager
    def faults_shown(self) -> Iterator[None]:
        """Show a fault that the user can mend as one line, in place of a traceback."""
        self.fault.say(None)
        try:
            yield
        except MuralError as error:
            self.fault.say(str(error))

    def _poll_if_shown(self) -> None:
        # A tab behind another counts as visible, but has no visible region.
        in_sight = not self.native.visibleRegion().isEmpty()
        self._was_shown |= in_sight
        # One that a script made, and never showed, is kept up to date for that script.
        if in_sight or not (self._was_shown or self.native.parent()):
            self.poll()
        else:
            self.rest()
