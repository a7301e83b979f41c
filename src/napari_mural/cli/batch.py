"""Every stage on many files."""

from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import typer

from napari_mural.cli import jobs
from napari_mural.cli.group import complain
from napari_mural.cli.inputs import distinct_stems, find_photographs
from napari_mural.cli.options import Overwrite, Scheduler, Threshold, chosen, stage_options
from napari_mural.errors import MuralError
from napari_mural.io import check_output, is_up_to_date
from napari_mural.stages.base import Plan
from napari_mural.stages.damage import DetectDamage
from napari_mural.stages.drawing import DrawLines
from napari_mural.stages.mask import THRESHOLD, check_threshold

Format = Literal["auto", "png", "tif", "ome.tif", "ome.zarr"]

_DAMAGE = "damage_"


@stage_options(DetectDamage, _DAMAGE)
@stage_options(DrawLines)
def run(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT", help="Photographs, or folders of them.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the results.")
    ],
    file_format: Annotated[
        Format, typer.Option("--format", help="auto is png up to 100 megapixels, then ome.tif.")
    ] = "auto",
    recursive: Annotated[
        bool, typer.Option("--recursive", "-r", help="Also look in the folders' subfolders.")
    ] = False,
    threshold: Threshold = THRESHOLD,
    overwrite: Overwrite = False,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Write NAME_enhanced, NAME_drawing and NAME_damage for each photograph.

    Each class of a taught model adds NAME_damage-CLASS.
    A bad file does not stop the rest, but makes the exit status 1. Results that are up to date
    are kept, so an interrupted batch goes on where it stopped.
    """
    drawing, damage = chosen(DrawLines, options), chosen(DetectDamage, options, _DAMAGE)
    check_threshold(threshold)
    for stage in (drawing, damage):
        # A bad model is reported once, and not for every photograph.
        stage.plan(np.zeros((1, 1, 3), np.uint8))
    if output.is_file():
        raise MuralError(f"{output}: it is a file. Give a folder for the results.")
    paths = find_photographs(inputs, recursive=recursive)
    if not paths:
        hint = "" if recursive else " Add --recursive to look in subfolders."
        raise MuralError(f"{', '.join(map(str, inputs))}: there are no photographs here.{hint}")
    failed = 0
    with jobs.cluster(scheduler):
        for path, stem in zip(paths, distinct_stems(paths), strict=True):
            try:
                plans = jobs.plan_all(path, jobs.open_image(path), drawing, damage, threshold)
                _write_all(name_results(plans, output, stem, file_format), paths, overwrite)
            except MuralError as error:
                complain(error)
                failed += 1
            # Free this photograph's pixels before the next is decoded.
            plans = {}
    if len(paths) > 1:
        jobs.say(f"{len(paths) - failed} of {len(paths)} photographs done, in {output}")
    if failed:
        raise typer.Exit(1)


def name_results(
    plans: dict[str, Plan], folder: Path, stem: str, file_format: Format = "auto"
) -> dict[Path, Plan]:
    large = prod(plans["drawing"].tiles.shape) > 10**8
    suffix = file_format if file_format != "auto" else "ome.tif" if large else "png"
    return {folder / f"{stem}_{name}.{suffix}": plan for name, plan in plans.items()}


def _write_all(results: dict[Path, Plan], inputs: list[Path], overwrite: bool) -> None:
    """All names are checked first, so that a refusal leaves no mix of old and new results."""
    due = {
        output: plan
        for output, plan in results.items()
        if overwrite or not is_up_to_date(output, plan.tiles, plan.record)
    }
    for output in due:
        check_output(output, overwrite=overwrite, inputs=inputs if output.exists() else ())
    for output, plan in results.items():
        if output in due:
            jobs.write(output, plan, overwrite=overwrite)
        else:
            jobs.say(f"Kept {output}, which is up to date")
