"""A live layer of what a result matched, missed and added, against a reference."""

from typing import Any, Literal

from napari.layers import Image
from napari.utils import Colormap

from napari_mural import metrics
from napari_mural.metrics.agreement import difference_tiles
from napari_mural.records import Step
from napari_mural.stages.base import Plan
from napari_mural.viewer import pyramid
from napari_mural.viewer.display import Display
from napari_mural.viewer.layers import live_layer
from napari_mural.viewer.live import live_of
from napari_mural.viewer.result import Result
from napari_mural.viewer.scorable import Scorable, lazy_part, planes
from napari_mural.viewer.source import Source

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = {"matched": "#009e73", "missed": "#0072b2", "extra": "#e69f00"}


def plan_difference(
    kind: Literal["drawing", "damage"], result: Scorable, reference: Scorable
) -> Result:
    """Check that the two can be compared. This reads a sample of the reference."""
    ours, theirs = (lazy_part(plane, kind) for plane in planes(kind, result, reference))
    tiles = difference_tiles(ours, theirs, kind)
    record = result.source.record
    step = Step(stage="difference", parameters={"reference": reference.source.name})
    record = record.model_copy(update={"kind": "heatmap", "steps": (*record.steps, step)})
    source = Source(result.source.name, result.source.levels, record)
    return Result(Plan(tiles, record), source, halve=pyramid.halve_labels)


def add_difference(viewer: Any, difference: Result, over: Any) -> Image:
    """Show what `plan_difference` gave: 1 is matched, 2 missed and 3 extra."""
    colours = [COLOURS[name] for _, name in sorted(metrics.DIFFERENCE_LABELS.items())]
    layer = live_layer(
        Display(difference),
        over,
        f"{over.name} difference",
        colormap=Colormap(["transparent", *colours], name="mural difference", interpolation="zero"),
        contrast_limits=(0, len(colours)),
        interpolation2d="nearest",
    )
    live_of(viewer).wake()
    return viewer.add_layer(layer)
