"""The main job on the sample mural: in a window or, where none can open, as files."""

from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from napari_mural.cli import jobs
from napari_mural.cli.batch import name_results
from napari_mural.cli.inputs import distinct_stems
from napari_mural.cli.screen import why_no_window
from napari_mural.io import imwrite, read_record
from napari_mural.io.names import as_compared
from napari_mural.records import Record, remember
from napari_mural.stages.damage import DetectDamage
from napari_mural.stages.drawing import DrawLines
from napari_mural.stages.mask import THRESHOLD

_FOLDER = Path("mural-demo")


def demo(
    image: Annotated[
        Path | None, typer.Argument(metavar="[IMAGE]", help="Your own photograph.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Write files here, and open no window."),
    ] = None,
) -> None:
    """Open napari with the enhanced image, line drawing and damage map of a mural.

    With no screen, the results and a side-by-side picture go to ./mural-demo.
    """
    if image:
        read_record(image)
    if output is None:
        reason = why_no_window()
        if reason is None:
            from napari_mural.viewer import open_demo

            open_demo(image)
            return
        jobs.say(f"No window can open: {reason}. Writing the results to {_FOLDER} instead.")
    _write_demo(image, output or _FOLDER)


def _write_demo(path: Path | None, folder: Path) -> None:
    from napari_mural.cli.sheet import side_by_side

    stem = _unused(folder, distinct_stems([path])[0] if path else "sample")
    if path is None:
        from napari_mural.training.sample import sample_mural

        path = folder / f"{stem}_photo.png"
        imwrite(path, sample_mural().photo, record=Record(source="sample mural"))
        jobs.say(f"Wrote {path}")
    plans = jobs.plan_all(path, jobs.open_image(path), DrawLines(), DetectDamage(), THRESHOLD)
    results = name_results(plans, folder, stem)
    for output, plan in results.items():
        jobs.write(output, plan, overwrite=False)
    sheet = folder / f"{stem}_side_by_side.png"
    imwrite(sheet, remember(side_by_side(path, *results), Record(generated=True)))
    jobs.say(f"Wrote {sheet}: open this one first")


def _unused(folder: Path, stem: str) -> str:
    """A second demo stands beside the first, which may have been worked on."""
    names = [as_compared(path.name) for path in folder.glob("*")]
    stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(s for s in stems if not any(n.startswith(f"{as_compared(s)}_") for n in names))
