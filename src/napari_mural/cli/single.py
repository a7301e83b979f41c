"""One stage, from one file to another."""

from pathlib import Path
from typing import Annotated, Any

import typer

from napari_mural.cli import jobs
from napari_mural.cli.options import Overwrite, Scheduler, Threshold, chosen, stage_options
from napari_mural.io import check_output
from napari_mural.stages.base import Stage
from napari_mural.stages.damage import DetectDamage
from napari_mural.stages.drawing import DrawLines
from napari_mural.stages.enhance import Enhance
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
    overwrite: Overwrite = False,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Draw a photograph's strokes in black on white: enhance, extract and refine."""
    _convert(source, output, chosen(DrawLines, options), overwrite, scheduler)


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
    _convert(source, output, stage, overwrite, scheduler, None if chance else threshold)


def _convert(
    source: Path,
    output: Path,
    stage: Stage,
    overwrite: bool,
    scheduler: str | None,
    threshold: float | None = None,
) -> None:
    check_output(output, overwrite=overwrite, inputs=[source])
    plan = jobs.plan_for(source, jobs.open_image(source), stage)
    with jobs.cluster(scheduler):
        jobs.write(output, as_mask(plan, threshold) if threshold else plan, overwrite=overwrite)
