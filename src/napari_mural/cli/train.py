"""`napari-mural train lines|refine|damage`."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from napari_mural.cli.options import chosen, stage_options
from napari_mural.cli.progress import progress_bar
from napari_mural.training.settings import DamageSettings, LineSettings, RefineSettings, Settings

app = typer.Typer(
    help="Train a model. Run the same command again to go on after a stop.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
)

Folder = Annotated[
    Path, typer.Option("--output", "-o", help="Folder for the model and its checkpoint.")
]


@app.command()
@stage_options(LineSettings)
def lines(output: Folder, **options: Any) -> None:
    """Train MLineNet, on synthetic murals and on your traced photographs."""
    _train("lines", "LineLesson", chosen(LineSettings, options), output)


@app.command()
@stage_options(RefineSettings)
def refine(output: Folder, **options: Any) -> None:
    """Train the CycleGAN that cleans MLineNet's drawings."""
    _train("refine", "RefineLesson", chosen(RefineSettings, options), output)


@app.command()
@stage_options(DamageSettings)
def damage(output: Folder, **options: Any) -> None:
    """Train MBRF, on synthetic damage and on your photographs and masks."""
    _train("damage", "DamageLesson", chosen(DamageSettings, options), output)


def _train(task: str, lesson: str, settings: Settings, folder: Path) -> None:
    from napari_mural.training.loop import train

    kind = getattr(import_module(f"napari_mural.training.{task}"), lesson)
    with progress_bar(f"Training {task}") as progress:
        model = train(kind, settings, folder, progress)
    typer.echo(f"Wrote {model}")
