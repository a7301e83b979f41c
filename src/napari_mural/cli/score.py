"""Score drawings or damage masks, alone or against references."""

import csv
import re
import sys
from contextlib import suppress
from dataclasses import asdict, fields
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, Literal

import typer

from napari_mural.cli import jobs
from napari_mural.cli.group import complain
from napari_mural.cli.inputs import is_folder
from napari_mural.cli.progress import progress_bar
from napari_mural.errors import MuralError
from napari_mural.io import READ_SUFFIXES, read_record
from napari_mural.io.names import as_compared
from napari_mural.metrics import DamageScore, DrawingScore, readout, score_damage, score_drawing
from napari_mural.metrics.forms import has_light_ground
from napari_mural.pixels import Pixels
from napari_mural.records import record_of
from napari_mural.survey.tables import as_text

Kind = Literal["drawing", "damage"]
Score = DrawingScore | DamageScore


def score(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT", help="Drawings or masks, or folders of them.")
    ],
    reference: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="The true drawing or mask, or a folder of such by name."),
    ] = None,
    kind: Annotated[
        Kind | None,
        typer.Option(
            help="Normally a file's record says. Else light is a drawing and dark a mask."
        ),
    ] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print one CSV row a file.")] = False,
) -> None:
    """Print F, SSIM, TC, LCI and Q for drawings, and Dice, MAE and IoU for damage.

    A bad file does not stop the rest, but makes the exit status 1.
    """
    wanted = ("photo", kind) if kind else ("photo", "drawing", "damage")
    paths = [file for path in inputs for file in _images(path, wanted)]
    if not paths:
        raise MuralError(f"{', '.join(map(str, inputs))}: there are no drawings or masks here.")
    if reference and not kind and {"drawing", "damage"} <= set(map(_recorded_kind, paths)):
        raise MuralError("There are drawings and damage maps here: say which to score with --kind.")
    references = _images(reference, wanted) if reference and is_folder(reference) else None
    scores: dict[Path, Score] = {}
    for path in paths:
        try:
            partner = reference if references is None else _partner(path, references)
            scores[path] = _score(path, partner, kind)
        except MuralError as error:
            complain(error)
            continue
        if not as_csv:
            _show(f"{path} against {partner}" if partner else str(path), scores[path], len(paths))
    if as_csv:
        _print_csv(scores)
    elif len(paths) > 1:
        _show_means(list(scores.values()))
    if scores.keys() != set(paths):
        raise typer.Exit(1)


def _images(path: Path, kinds: tuple[str, ...]) -> list[Path]:
    if not is_folder(path):
        return [path]
    files = (file for file in sorted(path.glob("[!.]*")) if file.suffix.lower() in READ_SUFFIXES)
    return [file for file in files if _recorded_kind(file) in kinds]


def _recorded_kind(path: Path) -> str:
    with suppress(MuralError):  # A broken file is reported when its turn comes.
        return read_record(path).kind
    return "photo"


def _partner(path: Path, references: list[Path]) -> Path:
    """The reference of the same name, with or without the ending that `run` adds."""
    for ending in (r"(\.ome)?$", r"(_drawing|_damage|_mask)?(\.ome)?$"):
        name, *names = (re.sub(ending, "", as_compared(p.stem)) for p in (path, *references))
        found = [file for file, other in zip(references, names, strict=True) if other == name]
        if len(found) > 1:
            raise MuralError(f"{path}: both {found[0]} and {found[1]} match it. Rename one.")
        if found:
            return found[0]
    raise MuralError(f"{path}: no reference has its name. Add one, or rename it.")


def _score(path: Path, partner: Path | None, kind: Kind | None) -> Score:
    images = [jobs.open_image(file) for file in (path, partner) if file]
    with progress_bar(f"Scoring {path.name}") as progress, jobs.about(path, partner):
        measure = score_drawing if (kind or _kind_of(images)) == "drawing" else score_damage
        return measure(*images, progress=progress)


def _kind_of(images: list[Pixels]) -> str:
    recorded = [kind for image in images if (kind := record_of(image).kind) != "photo"]
    return (
        recorded[0] if recorded else "drawing" if any(map(has_light_ground, images)) else "damage"
    )


def _show(heading: str, found: Score, count: int) -> None:
    readings = readout(found)
    if count > 1:
        jobs.say(f"{heading}: " + "  ".join(f"{name} {text}" for name, text, _ in readings))
        return
    jobs.say(f"{heading}, as {'a drawing' if isinstance(found, DrawingScore) else 'damage'}")
    for name, text, explanation in readings:
        jobs.say(f"  {name:<14}{text:>12}  {explanation}")


def _show_means(scores: list[Score]) -> None:
    """Dice means nothing where the reference has no damage, so those are judged by their share."""
    masks = [found for found in scores if isinstance(found, DamageScore)]
    intact = [found.share for found in masks if found.reference_share == 0]
    groups: dict[str, list[Any]] = {
        "drawings": [found for found in scores if isinstance(found, DrawingScore)],
        "damage maps": [found for found in masks if found.reference_share != 0],
    }
    for name, group in groups.items():
        if group:
            columns = {f.name: [getattr(s, f.name) for s in group] for f in fields(group[0])}
            del columns["notes"]
            means = {key: fmean(values) for key, values in columns.items() if None not in values}
            _show(f"Mean of {len(group)} {name}", type(group[0])(**means), 2)
    if intact:
        jobs.say(f"Mean of {len(intact)} with no true damage: Damaged share {fmean(intact):.2%}")


def _print_csv(scores: dict[Path, Score]) -> None:
    rows = [
        {"file": as_text(str(path)), **asdict(found), "notes": " ".join(found.notes)}
        for path, found in scores.items()
    ]
    columns = list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.DictWriter(sys.stdout, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
