"""The steps of a command that turns files into results: open, plan, write."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from napari_mural.cli.group import printable
from napari_mural.cli.progress import progress_bar
from napari_mural.errors import MuralError
from napari_mural.io import imwrite, open_scan
from napari_mural.io.faults import naming
from napari_mural.models.taught import DAMAGE
from napari_mural.pixels import Pixels
from napari_mural.records import record_of, remember
from napari_mural.stages.base import Plan, Stage
from napari_mural.stages.damage import DetectDamage
from napari_mural.stages.enhance import Enhance
from napari_mural.stages.mask import as_mask


def open_image(path: Path) -> Pixels:
    with progress_bar(f"Reading {path.name}") as progress:
        return open_scan(path, overview=False, progress=progress).levels[0]


def plan_for(path: Path, image: Pixels, stage: Stage) -> Plan:
    with naming(path):
        return stage.plan(image)


def plan_all(
    path: Path, image: Pixels, drawing: Stage, damage: DetectDamage, threshold: float
) -> dict[str, Plan]:
    """The plans of all results, by name. The scale is chosen for the drawing, and handed on."""
    drawn = plan_for(path, image, drawing)
    remember(image, record_of(image).model_copy(update={"scale": drawn.record.scale}))
    enhance = Enhance(**{name: getattr(drawing, name) for name in Enhance.model_fields})
    plans = {"enhanced": enhance.plan(image), "drawing": drawn}
    for name, kind in _masks(damage).items():
        stage = damage.model_copy(update={"kind": kind})
        plans[name] = as_mask(plan_for(path, image, stage), threshold)
    return plans


def _masks(damage: DetectDamage) -> dict[str, str]:
    """The kinds to map, by the end of their files' names: all, unless one class is named."""
    masks = {DAMAGE: DAMAGE}
    for number, kind in enumerate(damage.taught.classes if damage.taught else (), 1):
        # A class's name comes from a file, and must not choose the folder.
        words = "-".join(re.findall(r"[^\W_]+", kind.lower())).encode()[:32].decode(errors="ignore")
        name = f"{DAMAGE}-{words or number}"
        while name in masks:
            name += f"-{number}"
        masks[name] = kind
    return {name: kind for name, kind in masks.items() if damage.kind in (DAMAGE, kind)}


def write(output: Path, plan: Plan, *, overwrite: bool) -> None:
    with progress_bar(output.name) as progress:
        imwrite(output, plan.tiles, record=plan.record, overwrite=overwrite, progress=progress)
    say(f"Wrote {output} (scale {plan.record.scale:g})")


def say(line: str) -> None:
    typer.echo(printable(line))


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """While this lasts, `imwrite` computes on the scheduler's workers."""
    if address is None:
        yield
        return
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
        from distributed.comm import CommClosedError
    except ImportError:
        raise MuralError('--scheduler needs: pip install "napari-mural[distributed]"') from None
    try:
        # A default client that failed to connect would stay the default, and wait for ever.
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise MuralError(
            f"No dask scheduler answers at {address}. Check the address, such as tcp://host:8786."
        ) from None
    with client, client.as_current():
        if not client.nthreads():
            typer.echo(f"Waiting for a worker to join {address}", err=True)
        try:
            yield
        except (KilledWorker, FutureCancelledError, CommClosedError) as error:
            raise MuralError(
                f"The cluster at {address} lost the job ({type(error).__name__}). "
                "Check its logs and memory; the same command goes on from the finished tiles."
            ) from None


@contextmanager
def about(*paths: Path | None) -> Iterator[None]:
    """Put the files' names before a complaint that names none of them."""
    names = [str(path) for path in paths if path]
    try:
        yield
    except MuralError as error:
        if any(name in str(error) for name in names):
            raise
        raise MuralError(f"{' against '.join(names)}: {error}") from None
