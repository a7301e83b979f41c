"""Stages by the names of their classes, as manifests and projects give them."""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules

from napari_mural import stages
from napari_mural.stages.base import Stage


def stage_named(name: str) -> type[Stage] | None:
    """Only this package's own modules are imported, whatever the name."""
    for module in iter_modules(stages.__path__):
        import_module(f"{stages.__name__}.{module.name}")
    return {stage.__name__: stage for stage in _kinds_of(Stage)}.get(name)


def _kinds_of(stage: type[Stage]) -> Iterator[type[Stage]]:
    for each in stage.__subclasses__():
        yield each
        yield from _kinds_of(each)
