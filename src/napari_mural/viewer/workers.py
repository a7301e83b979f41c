"""Work off the GUI thread: tiles in order of need, and single tasks that can be cancelled."""

import logging
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from threading import Event, Lock, Thread, main_thread
from typing import Any, Generic, NamedTuple, TypeVar

from napari_mural.errors import MuralError
from napari_mural.io import Progress
from napari_mural.io.threads import WORKERS
from napari_mural.viewer.result import Result

T = TypeVar("T")

_THREADS = min(WORKERS, 4)


def one_line(error: Exception) -> str:
    """What to tell the user. The traceback of an unforeseen error goes to napari's log."""
    if isinstance(error, MuralError):
        return str(error)
    logging.getLogger("napari_mural").info("Background work failed", exc_info=error)
    if sys.platform == "win32" and getattr(error, "winerror", None) == 1114:
        # pytorch issue 166628: torch's libraries fail to start once PyQt's are loaded.
        return "PyTorch cannot load after Qt: start with napari-mural demo, or import torch first."
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


class Job(NamedTuple):
    result: Result
    key: Hashable
    run: Callable[[], Any]


class Workers:
    """Threads that live only while there are jobs, and never hold up the program's end."""

    def __init__(self) -> None:
        self._jobs: Iterator[Job] = iter(())
        self._running: set[Hashable] = set()
        self._threads = 0
        self._lock = Lock()

    @property
    def busy(self) -> bool:
        return self._threads > 0

    def want(self, jobs: Iterable[Job]) -> None:
        """Do these next, in order, and forget those that have not begun."""
        with self._lock:
            self._jobs = iter(jobs)
            idle, self._threads = _THREADS - self._threads, _THREADS
        for _ in range(idle):
            Thread(target=self._work, name="mural-tiles").start()

    def clear(self) -> None:
        with self._lock:
            self._jobs = iter(())

    def _take(self) -> Job | None:
        with self._lock:
            for job in self._jobs if main_thread().is_alive() else ():
                if not job.result.error and (job.result, job.key) not in self._running:
                    self._running.add((job.result, job.key))
                    return job
            self._threads -= 1
            return None

    def _work(self) -> None:
        while job := self._take():
            try:
                job.run()
            except Exception as error:
                job.result.error = one_line(error)
            job.result.version += 1
            self._running.discard((job.result, job.key))


class _Cancelled(Exception):
    pass


class Task(Generic[T]):
    """Runs `work(progress)` on a thread of its own. Poll `done`, then read `value` or `error`."""

    def __init__(self, work: Callable[[Progress], T]) -> None:
        self.value: T | None = None
        self.error: str | None = None
        self.share = 0.0
        self._cancelled, self._done = Event(), Event()
        Thread(target=self._run, args=(work,), name="mural-task").start()

    @property
    def done(self) -> bool:
        return self._done.is_set()

    def cancel(self) -> None:
        self._cancelled.set()

    def _progress(self, done: int, total: int) -> None:
        if self._cancelled.is_set() or not main_thread().is_alive():
            raise _Cancelled
        self.share = done / max(total, 1)

    def _run(self, work: Callable[[Progress], T]) -> None:
        try:
            self.value = work(self._progress)
        except _Cancelled:
            self.error = "Cancelled."
        except Exception as error:
            self.error = one_line(error)
        finally:
            self._done.set()
