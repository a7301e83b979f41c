"""Process everything, with its progress, time left and Cancel."""

from magicgui.widgets import Container, ProgressBar, PushButton

from napari_mural.viewer.live import Live
from napari_mural.viewer.result import Result


def time_left(seconds: float | None) -> str:
    if seconds is None:
        return "starting"
    minutes = round(seconds / 60)
    if minutes >= 90:
        return f"{minutes // 60} h {minutes % 60} min left"
    return f"{minutes} min left" if seconds >= 90 else f"{max(round(seconds), 1)} s left"


class WholeImage(Container):
    """Shows only while a part of the result is still to be computed."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self._result: Result | None = None
        self.start = PushButton(text="Process everything")
        self.start.tooltip = "Compute the whole image in the background, and not only the view."
        self.bar = ProgressBar()
        self.cancel = PushButton(text="Cancel")
        super().__init__(
            widgets=[self.start, self.bar, self.cancel], labels=False, layout="horizontal"
        )
        self.margins = (0, 0, 0, 0)
        self.start.changed.connect(self._start)
        self.cancel.changed.connect(self._cancel)
        self.follow(None)

    def follow(self, result: Result | None) -> None:
        self._result = result
        job = self._live.everything.get(result) if result else None
        self.native.setHidden(result is None or len(result.kept) == result.tile_count)
        self.start.native.setHidden(job is not None)
        for widget in (self.bar, self.cancel):
            widget.native.setHidden(job is None)
        if job:
            # magicgui's own setter runs the event loop, from inside this update.
            self.bar.native.setValue(self.bar.max * job.done // job.total)
            self.bar.native.setFormat(f"%p%, {time_left(job.seconds_left)}")

    def _start(self) -> None:
        if self._result:
            self._live.process_everything(self._result)
            self.follow(self._result)

    def _cancel(self) -> None:
        if self._result:
            self._live.cancel(self._result)
            self.follow(self._result)
