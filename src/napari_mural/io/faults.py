"""Turn what libraries and the system raise into one line that names the file."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from napari_mural.errors import MuralError

_WRITE_REMEDIES = {
    # Windows reports this too for a file that another program has open.
    errno.EACCES: "Close it in other programs, or choose a folder that you may write to.",
    errno.ENOSPC: "Free some space, or write to another disk.",
    errno.EDQUOT: "Free some space, or write to another disk.",
    errno.EFBIG: "Write to a disk that allows larger files.",
}


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before a complaint about "it" or "The image"."""
    try:
        yield
    except MuralError as error:
        subject = re.match("(it|The image) ", str(error))
        if subject:
            raise MuralError(f"{path}: it {str(error)[subject.end() :]}") from None
        raise


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Around decoders, which raise all manner of errors on a damaged file."""
    try:
        with naming(path):
            yield
    except MuralError:
        raise
    except FileNotFoundError:
        raise MuralError(f"{path}: there is no such file. Check the name and folder.") from None
    except PermissionError:
        raise MuralError(f"{path}: you may not read it. Check its permissions.") from None
    except MemoryError:
        raise MuralError(f"{path}: it does not fit in memory. Save it as a tiled TIFF.") from None
    except Exception as error:
        raise MuralError(
            f"{path}: it is truncated or corrupt ({first_words(error)}). Copy or export it again."
        ) from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    with disk_faults(path), naming(path):
        yield


@contextmanager
def disk_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # A caller may cancel with InterruptedError, which the system itself gives a number.
        if error.errno is None and type(error) is not OSError:
            raise
        remedy = _WRITE_REMEDIES.get(
            error.errno or 0, "Choose a folder that you may write to, on a disk with room."
        )
        cause = error.strerror or first_words(error)
        raise MuralError(f"{path}: it could not be written ({cause}). {remedy}") from error


def first_words(error: BaseException) -> str:
    """An error's own words, on one short line. libvips keeps them in `detail`."""
    lines = str(getattr(error, "detail", None) or error).strip().splitlines()
    return lines[0][:160] if lines else type(error).__name__
