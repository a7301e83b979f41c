"""The list of commands, each imported on use, and the one place where faults become lines."""

import logging
import os
import sys
from collections.abc import Sequence
from glob import glob
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup
from typer.main import get_command

from napari_mural.errors import MuralError
from napari_mural.version import __version__


def complain(message: object) -> None:
    """One line on standard error. A file's name may hold line breaks or terminal codes."""
    typer.echo(printable(f"Error: {message}"), err=True)


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def expand_wildcards(words: Sequence[str]) -> list[str]:
    """What Windows' shells leave to us. Typer's own way takes wall[1].png for wall1.png."""
    expanded = []
    for word in map(os.path.expanduser, words):
        pattern = word.replace("[", "[[]")
        found = glob(pattern, recursive=True) if {"*", "?"} & set(word) else []  # noqa: PTH207
        expanded += sorted(found) or [word]
    return expanded


def make_app(commands: dict[str, tuple[str, str]]) -> typer.Typer:
    class Group(TyperGroup):
        def __init__(self, **settings: Any) -> None:
            super().__init__(**settings)
            for name, (_, summary) in commands.items():
                self.add_command(TyperCommand(name, short_help=summary))

        def main(self, args: Sequence[str] | None = None, *more: Any, **settings: Any) -> Any:
            if args is None and sys.platform == "win32":
                args = expand_wildcards(sys.argv[1:])
            return super().main(args, *more, **settings)

        def resolve_command(self, ctx: Any, args: list[str]) -> Any:
            if args[0] in commands:
                self.add_command(_load(args[0], commands[args[0]][0]), args[0])
            return super().resolve_command(ctx, args)

        def invoke(self, ctx: Any) -> Any:
            # What these log about a damaged file or a lost scheduler would bury our one line.
            for library in ("tifffile", "distributed.client"):
                logging.getLogger(library).disabled = True
            # Windows gives redirected output a code page that cannot spell every name.
            for stream in (sys.stdout, sys.stderr):
                if isinstance(stream, TextIOWrapper):
                    stream.reconfigure(encoding="utf-8", errors="backslashreplace")
            try:
                return super().invoke(ctx)
            except MuralError as error:
                complain(error)
                raise typer.Exit(1) from None
            except KeyboardInterrupt:
                typer.echo("Stopped. Finished files are whole; run it again to go on.", err=True)
                raise typer.Exit(130) from None

    app = _plain_app(cls=Group, no_args_is_help=True)
    app.callback()(_main)
    return app


def _plain_app(**settings: Any) -> typer.Typer:
    return typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
        **settings,
    )


def _load(name: str, place: str) -> Any:
    module, _, attribute = place.partition(":")
    target = getattr(import_module(f"{__package__}.{module}"), attribute)
    if isinstance(target, typer.Typer):
        return get_command(target)
    app = _plain_app()
    app.command(name)(target)
    return get_command(app)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"napari-mural {__version__}")
        raise typer.Exit


def _main(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Line drawings and damage maps of wall paintings."""
