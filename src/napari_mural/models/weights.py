"""Find model files and check them. Nothing here needs torch."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from napari_mural.errors import MuralError

FORMAT = 1
HEADER_KEY = "napari_mural"


@dataclass(frozen=True)
class Weights:
    """A checked model file."""

    task: str
    preset: str
    sha256: str
    path: Path | None
    """None for a shipped model, which each worker of a cluster finds in its own installation."""
    data: bytes | None = field(default=None, compare=False, repr=False)
    """The file's contents, where a taught model carries them along."""

    @property
    def file(self) -> Path:
        return self.path or _folder() / shipped()[self.task]["file"]

    def read(self) -> bytes:
        if self.data:
            return self.data
        file = self.file
        data = file.read_bytes() if file.is_file() else b""
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise MuralError(
                f"{file} is missing, or has changed since the job began: start it again."
            )
        return data


def _folder() -> Path:
    return Path(str(next(files("napari_mural_weights").iterdir()))).parent


@cache
def shipped() -> dict[str, dict[str, str]]:
    """The registry: for each task, its file and that file's SHA-256."""
    return json.loads((_folder() / "registry.json").read_text(encoding="utf-8"))


def resolve(task: str, path: Path | None) -> Weights:
    """The user's model for `task`, or else the shipped one."""
    file = path.expanduser().absolute() if path else _folder() / shipped()[task]["file"]
    if not file.is_file():
        advice = "check the path" if path else "reinstall napari-mural"
        raise MuralError(f"{file}: the model file is missing; {advice}.")
    status = file.stat()
    sha256 = _hash(file, status.st_size, status.st_mtime_ns)
    if not path and sha256 != shipped()[task]["sha256"]:
        raise MuralError(f"{file}: the weights fail their hash check; reinstall napari-mural.")
    header = read_header(file)
    if header["task"] != task:
        raise MuralError(f"{file} is a model for {header['task']!r}: choose one for {task!r}.")
    return Weights(task, header["preset"], sha256, file if path else None)


def read_header(file: Path) -> dict[str, Any]:
    try:
        with safe_open(file, "numpy") as tensors:
            header = json.loads(tensors.metadata()[HEADER_KEY])
        newer = header["format"] > FORMAT
        header |= {"task": str(header["task"]), "preset": str(header["preset"])}
    except (SafetensorError, OSError, KeyError, TypeError, ValueError):
        raise MuralError(
            f"{file} is not a whole napari-mural model: choose a .safetensors file that it wrote."
        ) from None
    if newer:
        raise MuralError(f"{file} was saved by a newer napari-mural: upgrade to open it.")
    return header


@lru_cache(32)
def _hash(file: Path, *_version: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
