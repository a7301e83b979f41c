"""The hidden folder beside an output, where it grows until it is whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from pathlib import Path

from filelock import FileLock, Timeout

from napari_mural.errors import MuralError
from napari_mural.io.faults import writing


@dataclass(frozen=True)
class Workspace:
    output: Path
    folder: Path
    tiles: Path
    """Computed tiles, which outlive an interruption."""

    @property
    def scratch(self) -> Path:
        return self.folder / "scratch"

    @property
    def draft(self) -> Path:
        return self.scratch / "draft"

    def publish(self) -> None:
        """Give the draft its final name, once it is on the disk and not only in memory."""
        if self.draft.is_dir():
            if self.output.exists():
                self.output.rename(self.folder / "replaced")
        else:
            with self.draft.open("r+b") as file:
                os.fsync(file.fileno())
            if self.output.exists():
                shutil.copymode(self.output, self.draft)
        self.draft.replace(self.output)


@contextmanager
def workspace(output: Path, job: str | None) -> Iterator[Workspace]:
    """Sole use of `output`. Tiles left by the same `job` are kept, and all others removed."""
    # The output's own name may be as long as the system allows.
    name = output.name if len(os.fsencode(output.name)) < 200 else _short(output.name)
    folder = output.with_name(f".{name}.partial")
    if folder.is_symlink():
        raise MuralError(f"it has a link in the place of its working folder. Remove {folder}.")
    # Windows would refuse only at the end, and could not then delete a draft of the same mode.
    if output.exists() and not os.access(output, os.W_OK):
        raise MuralError("it is write-protected. Choose another name, or change its permissions.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise MuralError(
            "it is being written by another job. Wait, or choose another name."
        ) from None
    space = Workspace(output, folder, folder / f"tiles-1-{job}")
    resumable = job is not None
    try:
        _tidy(space, keep_tiles=resumable)
        space.scratch.mkdir()
        space.tiles.mkdir(exist_ok=True)
        yield space
        resumable = False
    finally:
        resumable = resumable and len(list(islice(space.tiles.glob("*.tile"), 2))) > 1
        try:
            _tidy(space, keep_tiles=resumable)
            if not resumable:
                # Before the release, or it might be another job's lock. Windows does it on release.
                with suppress(OSError):
                    (folder / "lock").unlink()
        finally:
            lock.release()
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def draft_of(output: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `output` once it is whole."""
    with writing(output), workspace(output.resolve(), None) as space:
        yield space.draft
        space.publish()


def _tidy(space: Workspace, *, keep_tiles: bool) -> None:
    replaced = space.folder / "replaced"
    # Swapping two folders takes two steps, and a kill may fall between them.
    if replaced.exists() and not space.output.exists():
        replaced.rename(space.output)
    for entry in space.folder.glob("*/"):
        if not (keep_tiles and entry == space.tiles):
            shutil.rmtree(entry, ignore_errors=True)


def _short(name: str) -> str:
    return sha256(os.fsencode(name)).hexdigest()[:32]
