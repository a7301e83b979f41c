"""Find the photographs among files and folders, and give each a name of its own."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import typer

from napari_mural.cli.group import printable
from napari_mural.errors import MuralError
from napari_mural.io import READ_SUFFIXES, read_record
from napari_mural.io.formats import UNREAD_SUFFIXES, is_zarr
from napari_mural.io.names import as_compared

_LONGEST_STEM = 200
"""In bytes. A name may have 255, and a result adds to it."""


def find_photographs(given: Iterable[Path], *, recursive: bool) -> list[Path]:
    """Each file that was named, and each image in a named folder that is not one of our results."""
    found: dict[Path, Path] = {}
    for path in given:
        for file in _in_folder(path, recursive) if is_folder(path) else [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def is_folder(path: Path) -> bool:
    return os.path.isdir(path) and not is_zarr(path)  # noqa: PTH112


def _in_folder(folder: Path, recursive: bool) -> Iterator[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        # Opening it fails in its turn, with the cause, and the batch goes on.
        yield folder
        return
    for path in entries:
        suffix = path.suffix.lower()
        if path.name.startswith((".", "@eaDir", "__MACOSX")):
            continue
        if is_folder(path):
            if recursive and not path.is_symlink():
                yield from _in_folder(path, recursive)
        elif suffix in UNREAD_SUFFIXES:
            typer.echo(printable(f"Skipped {path}: export it as TIFF to include it."), err=True)
        elif suffix in READ_SUFFIXES and not _is_result(path):
            yield path


def _is_result(path: Path) -> bool:
    with suppress(MuralError):
        return read_record(path).generated
    return False


def distinct_stems(paths: list[Path]) -> list[str]:
    """The stems of `paths`. Those that clash gain their suffix, their folder or a number."""
    stems = [_stem(path) for path in paths]
    groups: dict[str, list[int]] = {}
    for index, stem in enumerate(stems):
        groups.setdefault(as_compared(stem), []).append(index)
    for group in groups.values():
        suffixes = {paths[index].suffix.lower() for index in group}
        folders = {paths[index].absolute().parent for index in group}
        for index in group:
            path = paths[index].absolute()
            before = [path.parent.name] * (len(folders) > 1)
            after = [path.suffix[1:]] * (len(suffixes) > 1)
            stems[index] = "_".join([*before, stems[index], *after])
    stems = [os.fsencode(stem)[:_LONGEST_STEM].decode(errors="ignore") for stem in stems]
    taken = Counter(map(as_compared, stems))
    for index, stem in reversed(list(enumerate(stems))):
        if taken[as_compared(stem)] > 1:
            number = taken[as_compared(stem)]
            taken[as_compared(stem)] -= 1
            while taken[as_compared(f"{stem}-{number}")]:
                number += 1
            stems[index] = f"{stem}-{number}"
            taken[as_compared(stems[index])] = 1
    return stems


def _stem(path: Path) -> str:
    return re.sub(r"(?<=.)\.ome$", "", path.absolute().stem, flags=re.IGNORECASE)
