"""Options that commands share, and those that come from a stage's fields."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import typer
from pydantic.fields import FieldInfo

from napari_mural.stages.parameters import Parameters

Command = TypeVar("Command", bound=Callable[..., None])
P = TypeVar("P", bound=Parameters)

Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace existing results. An input is never replaced.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Compute on the workers of this dask scheduler."),
]
Threshold = Annotated[
    float, typer.Option(help="A pixel is marked if its chance of damage is at least this.")
]

_SHARED = ("scale", "device")


def stage_options(stage: type[Parameters], prefix: str = "") -> Callable[[Command], Command]:
    """Offer a stage's fields as options, which arrive in the command's `**options`.

    In a command with two stages, `prefix` keeps the second one's own fields apart.
    """

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        given = {n: p for n, p in signature.parameters.items() if p.kind != p.VAR_KEYWORD}
        for name, field in stage.model_fields.items():
            given.setdefault(_option(name, prefix), _parameter(_option(name, prefix), field))
        command.__dict__["__signature__"] = signature.replace(parameters=list(given.values()))
        command.__annotations__ = {name: given[name].annotation for name in given}
        return command

    return decorate


def chosen(stage: type[P], options: dict[str, Any], prefix: str = "") -> P:
    """The stage with the options that `stage_options` offered for it."""
    return stage.checked(**{name: options[_option(name, prefix)] for name in stage.model_fields})


def _option(name: str, prefix: str) -> str:
    return name if name in _SHARED else prefix + name


def _parameter(name: str, field: FieldInfo) -> inspect.Parameter:
    limits = [getattr(m, end) for end in ("ge", "le") for m in field.metadata if hasattr(m, end)]
    span = f" From {limits[0]:g} to {limits[1]:g}." if len(limits) == 2 else ""
    option = typer.Option(help=f"{field.description}{span}")
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default,
        annotation=Annotated[field.annotation, option],
    )
