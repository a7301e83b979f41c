"""A project's folder. It holds the last whole save, whenever the next one is cut short."""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from pydantic import ValidationError

from napari_mural.errors import MuralError
from napari_mural.io.faults import reading, writing
from napari_mural.project.manifest import FORMAT, Link, Manifest

MANIFEST = "project.json"
Writer = Callable[[Path], object]


class Folder:
    """Parts never change, and the manifest that names them is swapped in last, in one step."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        path = Path(path).expanduser()
        self.path = (path.parent if path.name == MANIFEST else path).resolve()
        self._text: bytes | None = None
        self._names: set[str] = set()

    def create(self) -> None:
        with writing(self.path):
            if self.path.is_file() or any(self.path.glob("[!.]*")):
                raise MuralError("it is not an empty folder. Give the project a new name.")
            self.path.mkdir(parents=True, exist_ok=True)

    def read(self) -> Manifest:
        file = self.path / MANIFEST
        if not file.is_file():
            raise MuralError(f"{self.path}: it holds no {MANIFEST}. Choose a project's folder.")
        with reading(file):
            text = file.read_bytes()
            # Notepad adds a byte order mark, which only this parser accepts.
            stored = json.loads(text)
            if isinstance(stored["format"], int) and stored["format"] > FORMAT:
                raise MuralError("it was saved by a newer napari-mural. Upgrade to open it.")
        try:
            manifest = Manifest.model_validate(stored)
        except ValidationError as error:
            fault = error.errors()[0]
            cause = " ".join(f"{'.'.join(map(str, fault['loc']))} {fault['msg']}".split())
            raise MuralError(f"{file}: it is damaged ({cause[:160]}). Copy it again.") from None
        for name in manifest.parts():
            if not self.part(name).is_file():
                raise MuralError(f"{self.part(name)}: it is missing. Copy the whole folder again.")
        self._text, self._names = text, manifest.parts()
        return manifest

    def write(self, manifest: Manifest, writers: Mapping[str, Writer]) -> None:
        """`writers` makes each part that is not there yet, at the path that it is given."""
        file, names = self.path / MANIFEST, manifest.parts()
        with writing(self.path):
            self._check_unchanged()
            for name in names - self._names:
                self.part(name).parent.mkdir(exist_ok=True)
                _publish(self.part(name), writers[name])
                self._names.add(name)
            text = manifest.model_dump_json(indent=1).encode()
            self._check_unchanged()
            _publish(file, lambda draft: draft.write_bytes(text))
            self._text, self._names, unused = text, names, self._names - names
            for name in unused:
                with suppress(OSError):
                    self.part(name).unlink()

    def part(self, name: str) -> Path:
        path = self.path / "parts" / name
        if path.resolve() != path:
            raise MuralError(f"{path}: it leads out of the project. Ask for a copy without links.")
        return path

    def link_to(self, scan: Path) -> Link:
        relative = None
        # On Windows a mapped drive resolves to its share, and no path leads between two drives.
        if scan.resolve().drive.casefold() == self.path.drive.casefold():
            relative = Path(os.path.relpath(scan.resolve(), self.path)).as_posix()
        size = scan.stat().st_size if scan.is_file() else None
        return Link(relative=relative, absolute=str(scan), bytes=size)

    def follow(self, link: Link) -> Path:
        """A scan where it was, or else in or beside the folder."""
        name = link.absolute.replace("\\", "/").rpartition("/")[2]
        for place in filter(None, (link.relative, link.absolute, name, f"../{name}")):
            # Merely looking at a path on the network hands that host the user's credentials.
            if place.replace("\\", "/").startswith(("//", "/??/")):
                continue
            path = self.path / place
            with suppress(OSError, ValueError):
                if path.stat().st_size == link.bytes if path.is_file() else path.is_dir():
                    # A mapped drive would resolve to its share, and be saved so and then shunned.
                    return path if Path(place).is_absolute() else path.resolve()
        raise MuralError(
            f"{self.path}: its scan {name!r} is missing or has changed. Put it into this folder."
        )

    def _check_unchanged(self) -> None:
        file = self.path / MANIFEST
        if (file.read_bytes() if file.exists() else None) != self._text:
            raise MuralError(
                "it was moved, or changed by another window. Save the project under a new name."
            )


def _publish(path: Path, write: Writer) -> None:
    # Nobody can have laid a link under this name, and a rename follows none.
    draft = path.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        write(draft)
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
