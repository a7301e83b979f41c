"""Work on this machine's cores, with progress that can cancel it."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from os import cpu_count
from typing import TypeAlias, TypeVar

Progress: TypeAlias = Callable[[int, int], object]
"""Called with (done, total) on the caller's thread. It may raise to cancel the work."""
T = TypeVar("T")

# Each thread holds a tile and a network's activations, so their number bounds the memory.
WORKERS = min(cpu_count() or 1, 8)


def silent(done: int, total: int) -> None:
    """The progress of a caller who wants none."""


def share(progress: Progress, start: int, stop: int, whole: int) -> Progress:
    """The progress of a step that takes `progress` from `start` to `stop` out of `whole`."""
    return lambda done, total: progress(start + (stop - start) * done // total, whole)


@contextmanager
def thread_pool() -> Iterator[ThreadPoolExecutor]:
    """A pool that, however it is left, drops waiting work and has nothing still running."""
    pool = ThreadPoolExecutor(WORKERS)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def for_each(function: Callable[[T], object], items: Iterable[T], progress: Progress) -> None:
    with thread_pool() as pool:
        futures = [pool.submit(function, item) for item in items]
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            progress(done, len(futures))
