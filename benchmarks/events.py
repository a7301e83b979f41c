"""Waiting, while the window goes on working."""

from time import perf_counter

from qtpy.QtCore import QEventLoop, QTimer


def until(condition):
    """Run the event loop until `condition` holds, and return the time."""
    while not condition():
        loop = QEventLoop()
        QTimer.singleShot(20, loop.quit)
        loop.exec()
    return perf_counter()


def pause(seconds):
    end = perf_counter() + seconds
    until(lambda: perf_counter() > end)
