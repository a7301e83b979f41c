"""A widget for any stage, by its class's name. A manifest entry names `stages:DrawLines`, say."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from napari_mural import stages
from napari_mural.stages.base import Stage
from napari_mural.widgets.stage import StageWidget


@cache
def __getattr__(name: str) -> type[StageWidget]:
    for module in iter_modules(stages.__path__) if name[0].isupper() else ():
        stage = getattr(import_module(f"{stages.__name__}.{module.name}"), name, None)
        if isinstance(stage, type) and issubclass(stage, Stage):
            return type(name, (StageWidget,), {"stage": stage, "__module__": __name__})
    raise AttributeError(f"No stage is named {name!r}.")
