"""From a mask to quantities, maps and a report; from a drawing to vector paths."""

from pathlib import Path
from typing import Annotated

import typer

from napari_mural.cli import jobs
from napari_mural.cli.options import Overwrite
from napari_mural.cli.progress import progress_bar
from napari_mural.errors import MuralError
from napari_mural.io.write import check_not_input
from napari_mural.metrics.forms import check_same_size
from napari_mural.records import record_of
from napari_mural.survey import parse_length, survey_damage, trace_strokes
from napari_mural.survey.deliver import NAMES
from napari_mural.survey.files import check_free
from napari_mural.survey.masks import Shade
from napari_mural.survey.strokes import check_vector_output

PixelSize = Annotated[
    str | None,
    typer.Option(
        metavar="LENGTH",
        help="One pixel on the wall, such as 0.5mm. Else the file's OME size, or else pixels.",
    ),
]
DamageIs = Annotated[
    Shade | None, typer.Option(help="The colour of damage in the masks. Normally white.")
]


def survey(
    mask: Annotated[Path, typer.Argument(metavar="MASK", help="A mask, or chances of damage.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the results.")
    ],
    pixel_size: PixelSize = None,
    background: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A photograph or drawing to show under the damage."),
    ] = None,
    classes: Annotated[
        list[str] | None,
        typer.Option(
            "--class", metavar="NAME=FILE", help="The mask of a further kind. Repeatable."
        ),
    ] = None,
    title: Annotated[str | None, typer.Option(help="The wall's name, for the report.")] = None,
    crack_width: Annotated[
        float | None,
        typer.Option(metavar="PIXELS", help="The widest crack. By default 12, times the scale."),
    ] = None,
    min_area: Annotated[
        float, typer.Option(metavar="PIXELS", help="Leave out regions of fewer pixels.")
    ] = 0,
    damage_is: DamageIs = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure every loss and crack.

    Writes regions.csv, regions.geojson, map.svg, map.dxf and report.html.
    """
    size = None if pixel_size is None else parse_length(pixel_size)
    check_free([output / name for name in NAMES], overwrite=overwrite)
    image = jobs.open_image(mask)
    others = {name: jobs.open_image(path) for name, path in _named(classes or []).items()}
    picture = jobs.open_image(background) if background else None
    if picture is not None:
        check_same_size(image.shape, picture.shape, f"{background}: it")
    size = size or record_of(image).pixel_size_mm or record_of(picture).pixel_size_mm
    with progress_bar(f"Measuring {mask.name}") as progress, jobs.about(mask):
        found = survey_damage(
            image,
            classes=others,
            pixel_size=size,
            crack_width=crack_width,
            min_area=min_area,
            damage_is=damage_is,
            progress=progress,
        )
    with progress_bar(f"Writing to {output}") as progress:
        found.write(output, background=picture, title=title, overwrite=overwrite, progress=progress)
    unit, area = found.sheet.unit, found.sheet.area_column
    for total in found.totals():
        length = total[f"length_{unit}"]
        jobs.say(
            f"{total['kind']}: {total['regions']} regions, {total[area]:.1f} {area[5:]}"
            + (f", {length:.1f} {unit} long" if length else "")
        )
    for note in found.notes if size else (*found.notes, "No --pixel-size, so all is in pixels."):
        jobs.say(f"Note: {note}")
    jobs.say(f"Wrote {', '.join(NAMES)} to {output}")


def trace(
    drawing: Annotated[Path, typer.Argument(metavar="DRAWING", help="A line drawing.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Ends in .svg or .dxf.")
    ],
    damage: Annotated[
        Path | None, typer.Option(metavar="MASK", help="Dash the strokes that cross this damage.")
    ] = None,
    pixel_size: PixelSize = None,
    damage_is: DamageIs = None,
    overwrite: Overwrite = False,
) -> None:
    """Turn a drawing's strokes into smooth vector paths."""
    size = None if pixel_size is None else parse_length(pixel_size)
    check_vector_output(output, overwrite=overwrite)
    image, mask = jobs.open_image(drawing), jobs.open_image(damage) if damage else None
    check_not_input(output, filter(None, (drawing, damage)))
    with progress_bar(f"Tracing {drawing.name}") as progress, jobs.about(drawing):
        strokes = trace_strokes(
            image, damage=mask, pixel_size=size, damage_is=damage_is, progress=progress
        )
    strokes.write(output, overwrite=overwrite)
    for note in strokes.notes:
        jobs.say(f"Note: {note}")
    jobs.say(f"Wrote {output} ({len(strokes.lines)} paths)")


def _named(classes: list[str]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for given in classes:
        name, _, path = given.partition("=")
        if not path or name in files:
            raise MuralError(f"--class {given!r}: give a new name and a file, as in salt=salt.png.")
        files[name] = Path(path)
    return files
