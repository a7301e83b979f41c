"""A widget for any stage, by its class's name. A manifest entry names `stages:DrawLines`, say."""

from functools import cache

from napari_mural.stages.catalogue import stage_named
from napari_mural.widgets.stage import StageWidget


@cache
def __getattr__(name: str) -> type[StageWidget]:
    if name[0].isupper() and (stage := stage_named(name)):
        return type(name, (StageWidget,), {"stage": stage, "__module__": __name__})
    raise AttributeError(f"No stage is named {name!r}.")
