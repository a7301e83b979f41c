"""The survey of a mask layer. Its scale and decisions stay with the wall, whatever is run on it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import shapely

from napari_mural.io import Progress
from napari_mural.io.threads import for_each, share
from napari_mural.metrics.forms import Plane
from napari_mural.pixels import corner, is_labels
from napari_mural.project.manifest import SurveyWork
from napari_mural.records import record_of
from napari_mural.survey import Decision, Strokes, Survey, survey_damage, trace_strokes
from napari_mural.survey.decisions import checked_kind
from napari_mural.survey.regions import CRACK, LOSS, Status
from napari_mural.viewer.canvas import Canvas
from napari_mural.viewer.corrections import ADDED
from napari_mural.viewer.display import Exact, display_of
from napari_mural.viewer.kinds import likely_kind
from napari_mural.viewer.layers import is_ink, is_picture, source_of
from napari_mural.viewer.live import live_of, unwrapped
from napari_mural.viewer.source import Source

_PAINTED = 2 / 3

works: WeakKeyDictionary[Any, SurveyWork] = WeakKeyDictionary()
"""By the layer that all of a wall's results were made from."""
_origins: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def wall_of(viewer: Any, layer: Any) -> Any:
    """The photograph that a result was made from, or else the layer itself."""
    layer = unwrapped(layer)
    for run in live_of(viewer).runs:
        _origins.update(dict.fromkeys(run.layers, run.source))
    while layer in _origins:
        layer = _origins[layer]
    return layer


def uncover(viewer: Any, layer: Any) -> None:
    """Hide the drawings on paper and the heat maps that keep this layer's photograph from view."""
    if viewer.canvas.grid.enabled:
        return
    wall = wall_of(viewer, layer)
    for each in filter(display_of, viewer.layers):
        opaque = record_of(each).kind in ("drawing", "heatmap") and not is_ink(each)
        if opaque and wall_of(viewer, each) is wall:
            each.visible = False


def work_on(viewer: Any, layer: Any) -> SurveyWork:
    return works.setdefault(wall_of(viewer, layer), SurveyWork())


def change_work(viewer: Any, layer: Any, **changes: Any) -> None:
    works[wall_of(viewer, layer)] = work_on(viewer, layer).model_copy(update=changes)


def pixel_size_of(viewer: Any, *layers: Any) -> float | None:
    """What a person gave for any of these layers, or else what one of them records."""
    present = [layer for layer in layers if layer is not None]
    given = [work_on(viewer, layer).pixel_size_mm for layer in present]
    recorded = (source_of(layer).record.pixel_size_mm for layer in present)
    return next(filter(None, given), None) or next(filter(None, recorded), None)


def is_mask(layer: Any) -> bool:
    """A live probability layer is left out: its mask, which has the threshold, stands for it."""
    if not is_picture(layer) or hasattr(layer, "canvas") or likely_kind(layer) != "damage":
        return False
    display = display_of(layer)
    return display is None or display.threshold is not None


def is_class(layer: Any) -> bool:
    """Whether a mask is a taught model's map of one of the user's own classes."""
    display = display_of(layer)
    return getattr(display and display.result.stage, "kind", "damage") != "damage"


def plan_survey(
    viewer: Any, layer: Any, classes: Mapping[str, Any] | None = None
) -> Callable[[Progress], Survey]:
    """Take the layers as they are now, and give the work for another thread."""
    mask, work = _mask_of(layer), work_on(viewer, layer)
    others = {name: _mask_of(each) for name, each in (classes or {}).items()}

    def survey(progress: Progress) -> Survey:
        progress = _after_computing([mask, *others.values()], progress)
        found = survey_damage(
            mask,
            classes=others,
            crack_width=work.crack_width,
            min_area=work.min_area,
            damage_is=work.damage_is,
            progress=progress,
        )
        for name, each in ((None, mask), *others.items()):
            if painted := getattr(each.exact, "corrections", None):
                _confirm_painted(found, painted, [checked_kind(name)] if name else [LOSS, CRACK])
        found.restore(work.decisions)
        return found

    return survey


def plan_strokes(viewer: Any, layer: Any, damage: Any) -> Callable[[Progress], Strokes]:
    """As `plan_survey`, for the strokes of a drawing."""
    drawing, size = source_of(layer), pixel_size_of(viewer, layer, damage)
    mask = None if damage is None else _mask_of(damage)
    shade = None if damage is None else work_on(viewer, damage).damage_is
    painted = getattr(drawing.exact, "corrections", None)
    added = painted and Plane(painted, lambda tile: (tile == ADDED) * np.uint8(255))

    def trace(progress: Progress) -> Strokes:
        progress = _after_computing(filter(None, (drawing, mask)), progress)
        return trace_strokes(
            drawing,
            damage=mask,
            confirmed=added,
            pixel_size=size,
            damage_is=shade,
            progress=progress,
        )

    return trace


def decide(
    viewer: Any,
    layer: Any,
    survey: Survey,
    ids: Iterable[int],
    status: Status | None = None,
    kind: str | None = None,
) -> None:
    """Judge regions of the survey of `layer`, and keep that for every later survey of its wall."""
    if kind is not None:
        # `Salt` beside `salt` would split one kind's totals in two.
        kind = checked_kind(kind)
        kind = next((known for known in survey.kinds if known.casefold() == kind.casefold()), kind)
    regions = [survey.decide(id, status, kind=kind) for id in ids]
    made = [Decision.about(region) for region in regions]
    judged = shapely.STRtree([region.outline for region in regions])
    # A region that has grown is judged again, which settles what was said of it before.
    settled = {
        old
        for old in survey.unmatched
        if judged.query(shapely.from_wkt(old.outline).point_on_surface(), "intersects").size
    }
    survey.unmatched = [old for old in survey.unmatched if old not in settled]
    outlines = {each.outline for each in (*made, *settled)}
    kept = [old for old in work_on(viewer, layer).decisions if old.outline not in outlines]
    change_work(viewer, layer, decisions=(*kept, *made))


def _mask_of(layer: Any) -> Source:
    source = source_of(layer)
    if not is_labels(layer):
        return source
    plane = Plane(source.exact, lambda labels: (labels != 0) * np.uint8(255))
    record = source.record.model_copy(update={"kind": "damage"})
    return replace(source, levels=[plane], record=record)


def _after_computing(sources: Iterable[Source], progress: Progress) -> Progress:
    """Finish live results, so that the next survey finds them done. Gives the rest of the bar."""
    results = {each.exact.result for each in sources if isinstance(each.exact, Exact)}
    tiles = [
        (result, tile)
        for result in results
        for tile in result.tiles()
        if corner(tile) not in result.kept
    ]
    for_each(lambda job: job[0].keep(job[1]), tiles, share(progress, 0, 80, 100))
    return share(progress, 80 if tiles else 0, 100, 100)


def _confirm_painted(survey: Survey, corrections: Canvas, kinds: list[str]) -> None:
    """A region that a person mostly painted is no proposal."""
    outlines = np.array([region.outline for region in survey.regions], object)
    tree, painted = shapely.STRtree(outlines), np.zeros(len(outlines))
    for (top, left), tile in corrections.tiles().items():
        rows, columns = np.nonzero(tile == ADDED)
        height, width = tile.shape
        for n in tree.query(shapely.box(left, top, left + width, top + height)):
            inside = shapely.contains_xy(outlines[n], left + columns + 0.5, top + rows + 0.5)
            painted[n] += inside.sum()
    for n in np.flatnonzero(painted):
        region = survey.regions[n]
        if region.kind in kinds and painted[n] >= _PAINTED * region.area:
            survey.decide(region.id, "confirmed")
