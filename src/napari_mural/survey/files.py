"""Write text files that belong together: none appears until all are whole."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from napari_mural.errors import MuralError
from napari_mural.io import Progress
from napari_mural.io.faults import writing
from napari_mural.io.workspace import workspace


def check_free(paths: Iterable[Path], *, overwrite: bool) -> None:
    """Refuse the names that `write_files` would refuse, before any work is spent on them."""
    for path in paths:
        with writing(path):
            if path.parent.is_file():
                raise MuralError(f"{path.parent}: it is a file. Give a folder for the results.")
            if path.is_dir():
                raise MuralError("it is a folder, which would be lost. Choose another name.")
            if path.exists() and not overwrite:
                raise MuralError(
                    "it already exists. Write elsewhere, or replace it with --overwrite "
                    "(overwrite=True in Python)."
                )
            if path.exists():
                # Windows replaces no file that a CAD program holds, which would leave a mixed set.
                path.open("r+b").close()


def write_files(
    writers: Mapping[Path, Callable[[TextIO], None]], *, overwrite: bool, progress: Progress
) -> None:
    check_free(writers, overwrite=overwrite)
    with ExitStack() as stack:
        spaces = []
        for done, (path, write) in enumerate(writers.items(), 1):
            stack.enter_context(writing(path))
            spaces.append(stack.enter_context(workspace(path.resolve(), None)))
            with spaces[-1].draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
                write(file)
            progress(done, len(writers))
        check_free(writers, overwrite=overwrite)
        for space in spaces:
            with writing(space.output):
                space.publish()
