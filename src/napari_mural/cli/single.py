"""One stage, from one file to another."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from napari_mural.cli import jobs
from napari_mural.cli.options import Overwrite, Scheduler, Threshold, chosen, stage_options
from napari_mural.io import check_output
from napari_mural.stages.base import Plan, Stage
from napari_mural.stages.damage import DetectDamage
from napari_mural.stages.drawing import DrawLines
from napari_mural.stages.enhance import Enhance
from napari_mural.stages.ink import as_ink
from napari_mural.stages.mask import THRESHOLD, as_mask, check_threshold
from napari_mural.stages.refine import RefineLines

Input = Annotated[Path, typer.Argument(metavar="INPUT", help="An image file or OME-Zarr folder.")]
Output = Annotated[
    Path,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Ends in .png, .tif, .ome.tif, .ome.zarr or .jpg."
    ),
]


@stage_options(Enhance)
def enhance(
    source: Input,
    output: Output,
    overwrite: Overwrite = False,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Bring out the faded strokes of a photograph: CLAHE, then a bilateral filter."""
    _convert(source, output, chosen(Enhance, options), overwrite, scheduler)


@stage_options(DrawLines)
def lines(
    source: Input,
    output: Output,
    transparent: Annotated[
        bool, typer.Option("--transparent", help="Write the ink on a transparent ground.")
    ] = False,
    overwrite: Overwrite = False,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Draw a photograph's strokes in black on white: enhance, extract and refine."""
    stage = chosen(DrawLines, options)
    _convert(source, output, stage, overwrite, scheduler, as_ink if transparent else None)


@stage_options(RefineLines)
def refine(
    source: Input,
    output: Output,
    overwrite: Overwrite = False,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Clean a drawing: close small gaps, and remove specks and haze."""
    _convert(source, output, chosen(RefineLines, options), overwrite, scheduler)


@stage_options(DetectDamage)
def damage(
    source: Input,
    output: Output,
    threshold: Threshold = THRESHOLD,
    chance: Annotated[
        bool, typer.Option("--chance", help="Write the chance of damage, and not a mask.")
    ] = False,
    overwrite: Overwrite = False,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Map lost, cracked and scratched paint, as a mask in which white is damage."""
    check_threshold(threshold)
    stage = chosen(DetectDamage, options)
    form = None if chance else partial(as_mask, threshold=threshold)
    _convert(source, output, stage, overwrite, scheduler, form)


def _convert(
    source: Path,
    output: Path,
    stage: Stage,
    overwrite: bool,
    scheduler: str | None,
    form: Callable[[Plan], Plan] | None = None,
) -> None:
    check_output(output, overwrite=overwrite, inputs=[source])
    plan = jobs.plan_for(source, jobs.open_image(source), stage)
    with jobs.cluster(scheduler):
        jobs.write(output, form(plan) if form else plan, overwrite=overwrite)
