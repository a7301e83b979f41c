"""A progress bar with the time left, on a terminal only."""

from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console

from napari_mural.cli.group import printable
from napari_mural.io import Progress


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    console = Console(stderr=True)
    with rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(printable(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
