"""Keeps the live layers of one viewer in step with its view."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable, Iterator
from itertools import chain
from time import monotonic, sleep
from typing import TYPE_CHECKING, Any, TypeVar

from napari.components.overlays import TextOverlay
from napari.utils.notifications import show_error

from napari_mural.viewer.cache import FINISHED, HALFWAY
from napari_mural.viewer.demand import Everything, View, centre_first, visible_window
from napari_mural.viewer.display import Display, display_of
from napari_mural.viewer.graphics import guard_removals, smooth_for_zoom
from napari_mural.viewer.result import Result
from napari_mural.viewer.workers import Workers

if TYPE_CHECKING:
    from napari_mural.viewer.runs import StageRun

PREVIEW = "PREVIEW, not the true result: zoom in, or Process everything"
_TICK_SECONDS = 0.05
_REFRESH_SECONDS = 0.03
"""Once redrawing layers has taken this long, the others wait for the next tick."""

T = TypeVar("T")


def unwrapped(thing: Any) -> Any:
    """The viewer or layer behind the proxy that napari gives to plugins, which hides identity."""
    return getattr(thing, "__wrapped__", thing)


def for_each_viewer(make: Callable[[Any], T]) -> Callable[[Any], T]:
    """A function that gives each viewer its one object, for as long as the viewer lives."""
    # Viewers compare by their contents, so they cannot be the keys.
    made: dict[int, T] = {}

    def get(viewer: Any) -> T:
        viewer = unwrapped(viewer)
        if id(viewer) not in made:
            made[id(viewer)] = make(viewer)
            weakref.finalize(viewer, made.pop, id(viewer))
        return made[id(viewer)]

    return get


class Live:
    """Looks at the viewer twenty times a second, tells the workers what is wanted, and redraws.

    Every method belongs on the GUI thread. With no Qt event loop, `wait` takes the timer's place.
    """

    def __init__(self, viewer: Any) -> None:
        self._viewer = weakref.ref(viewer)
        self.runs: list[StageRun] = []
        self.everything: dict[Result, Everything] = {}
        self._views: list[View] = []
        self._workers = Workers()
        self._known: set[Result] = set()
        self._paused: set[Result] = set()
        self._reported: set[Result] = set()
        self._drawn: dict[Display, tuple[Any, ...]] = {}
        self._state: Any = None
        self._timer: Any = None
        self.notice = TextOverlay(position="top_right", color="black", font_size=9)
        self.notice.update({"box": True, "box_color": "#ffd54a"})
        viewer.canvas.overlays["napari_mural"] = self.notice
        viewer.layers.events.inserted.connect(self.wake)
        viewer.layers.events.removed.connect(self._removed)
        guard_removals(viewer)

    @property
    def viewer(self) -> Any:
        return self._viewer()

    @property
    def busy(self) -> bool:
        return self._workers.busy or any(run.planning for run in self.runs)

    def wake(self) -> None:
        """Start the timer, where there is a Qt application to run it."""
        qt = sys.modules.get("qtpy.QtCore")
        if self._timer is None and qt and (application := qt.QCoreApplication.instance()):
            self._timer = qt.QTimer()
            self._timer.timeout.connect(self.tick)
            application.aboutToQuit.connect(self.stop)
        if self._timer is not None:
            self._timer.start(round(1000 * _TICK_SECONDS))

    def wait(self, timeout: float = float("inf")) -> bool:
        """Block until nothing is left to compute or redraw. False if the time ran out first."""
        deadline = monotonic() + timeout
        while monotonic() < deadline:
            was_busy = self.busy
            if not self.tick() and not was_busy and not self.busy:
                return True
            sleep(0.01)
        return False

    def process_everything(self, result: Result) -> Everything:
        self.retry(result)
        self.wake()
        return self.everything.setdefault(result, Everything(result))

    def retry(self, result: Result) -> None:
        result.error = None
        self._paused.discard(result)
        self._reported.discard(result)

    def cancel(self, result: Result) -> None:
        """Stop all work on `result`. Its view fills in again once the user moves it."""
        self.everything.pop(result, None)
        self._paused.add(result)
        self.tick()

    def stop(self) -> None:
        self._workers.clear()
        for result in self._known:
            self._forget(result)
        self.runs, self.everything, self._views, self._state = [], {}, [], None
        self._known, self._drawn = set(), {}
        if self._timer is not None:
            self._timer.stop()

    def tick(self) -> bool:
        """One round of looking and redrawing. Returns whether anything had changed."""
        if not _is_open(self.viewer):
            self.stop()
            return False
        self.runs = [run for run in self.runs if run.poll()]
        pairs = list(self._live_layers())
        if not pairs and not self.runs:
            self.stop()
            return False
        self._follow({display.result for _, display in pairs})
        for layer, display in pairs:
            if layer.visible and display.result.record.kind == "drawing":
                smooth_for_zoom(layer, self.viewer.scene.camera.zoom)
        views = [
            View(display.result, visible_window(self.viewer, layer), layer.data_level)
            for layer, display in pairs
            if layer.visible
        ]
        if views != self._views:
            self._views, self._paused = views, set()
        state = (
            views,
            {result: (result.version, result.error) for result in self._known},
            set(self.everything),
            set(self._paused),
        )
        changed, self._state = state != self._state, state
        if changed:
            wanted = [view for view in views if view.result not in self._paused]
            rest = [job.jobs() for job in self.everything.values()]
            self._workers.want(chain(centre_first(wanted), *rest))
            self._announce()
        return self._redraw(pairs) or changed

    def _live_layers(self) -> Iterator[tuple[Any, Display]]:
        for layer in reversed(self.viewer.layers):
            if display := display_of(layer):
                yield layer, display

    def _removed(self) -> None:
        # The timer may never fire again: closing a viewer removes its layers last.
        if not any(self._live_layers()):
            self._workers.clear()
            self.notice.visible, self._state = False, None

    def _follow(self, results: set[Result]) -> None:
        for result in results - self._known:
            if result.ordinary:
                self.everything[result] = Everything(result)
        origins = {result.token[0] for result in results}
        for result in self._known - results:
            if result.token[0] not in origins:
                self._forget(result)
        self._known = results
        self.everything = {
            result: job
            for result, job in self.everything.items()
            if result in results and job.done < job.total and not result.error
        }
        failed = {result for result in results if result.error}
        for message in {result.error or "" for result in failed - self._reported}:
            show_error(message)
        self._reported = failed

    @staticmethod
    def _forget(result: Result) -> None:
        for cache in (FINISHED, HALFWAY):
            cache.drop(result.token[0])

    def _announce(self) -> None:
        unfinished = [view for view in self._views if view.missing()]
        if any(view.result.error for view in unfinished):
            text = "UNFINISHED: a layer could not be computed"
        elif any(view.too_wide or view.level in view.result.previews for view in unfinished):
            text = PREVIEW
        elif any(view.result in self._paused for view in unfinished):
            text = "UNFINISHED: cancelled"
        else:
            text = "Computing…" if unfinished else ""
        self.notice.text, self.notice.visible = text, bool(text)

    def _redraw(self, pairs: list[tuple[Any, Display]]) -> bool:
        # Whatever was redrawn last comes last, so that no layer is starved.
        order = {display: place for place, display in enumerate(self._drawn)}
        pairs = sorted(pairs, key=lambda pair: order.get(pair[1], -1))
        self._drawn = {display: self._drawn.get(display, ()) for _, display in pairs}
        began, redrawn = monotonic(), False
        for layer, display in pairs:
            result = display.result
            look = (result, result.version, display.token, layer.visible)
            if look != self._drawn[display] and monotonic() - began < _REFRESH_SECONDS:
                if result.error or not any(v.missing() for v in self._views if v.result is result):
                    display.replaced = None
                del self._drawn[display]
                self._drawn[display], redrawn = look, True
                if layer.visible:
                    display.update_coarsest()
                    layer.refresh(extent=False, highlight=False)
        return redrawn


live_of = for_each_viewer(Live)


def _is_open(viewer: Any) -> bool:
    if not hasattr(viewer, "window"):
        return viewer is not None
    try:
        viewer.window.geometry()
    except (AttributeError, RuntimeError):
        # Qt has deleted the window. napari sends no event for that.
        return False
    return True
