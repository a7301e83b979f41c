"""What is installed, and what it will use."""

import platform
from importlib.metadata import PackageNotFoundError, version

import typer

from napari_mural.cli.screen import why_no_window
from napari_mural.errors import MuralError
from napari_mural.io.cache import cache_folder, cache_limit, cache_size
from napari_mural.io.limits import gigabytes
from napari_mural.models import weights
from napari_mural.models.device import describe_device
from napari_mural.version import __version__

_LIBRARIES = ("napari", "torch", "dask", "distributed", "zarr", "pyvips", "tifffile")


def doctor() -> None:
    """Check the installation, and say which device is used and why.

    The exit status is 1 if a shipped model is missing or fails its hash.
    """
    _show(
        "napari-mural", f"{__version__}, Python {platform.python_version()}, {platform.platform()}"
    )
    _show("Libraries", ", ".join(f"{name} {_version(name)}" for name in _LIBRARIES))
    _show("Device", describe_device())
    sound = [_check_model(task) for task in weights.shipped()]
    reason = why_no_window()
    _show("Window", f"none can open: {reason}" if reason else "can open")
    _show("Cache", f"{gigabytes(cache_size())} of {gigabytes(cache_limit())}, in {cache_folder()}")
    if not all(sound):
        raise typer.Exit(1)


def _check_model(task: str) -> bool:
    try:
        _show(f"Model {task}", f"ok, SHA-256 {weights.resolve(task, None).sha256[:12]}")
    except MuralError as error:
        _show(f"Model {task}", str(error))
        return False
    return True


def _version(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return "not installed"


def _show(label: str, text: str) -> None:
    typer.echo(f"{label + ':':15}{text}")
