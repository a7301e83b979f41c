"""The condition survey: regions, their quantities, and a person's decisions about them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import shapely

from napari_mural.errors import MuralError
from napari_mural.io import Progress
from napari_mural.metrics.forms import check_same_size
from napari_mural.pixels import ImageLike
from napari_mural.records import Record, Step, record_of
from napari_mural.survey.decisions import Decision, attach, checked_kind
from napari_mural.survey.kinds import CRACK_WIDTH
from napari_mural.survey.masks import Shade, damaged_pixels
from napari_mural.survey.regions import CRACK, LOSS, STATUSES, Region, Status, find_regions
from napari_mural.survey.sheet import Sheet
from napari_mural.survey.units import millimetres

_WIDEST_CRACK = 100


@dataclass(eq=False, repr=False)
class Survey:
    """The regions of one wall. Region `n` is `regions[n - 1]`."""

    regions: list[Region]
    shape: tuple[int, ...]
    record: Record
    notes: tuple[str, ...] = ()
    """What was assumed of the masks."""
    unmatched: list[Decision] = field(default_factory=list)
    """Earlier decisions that fit no region now. They are kept for a later run."""

    def __repr__(self) -> str:
        return f"<Survey of {len(self.regions):,} regions, in {self.sheet.unit}>"

    @property
    def sheet(self) -> Sheet:
        return Sheet(self.shape, self.record)

    @property
    def kinds(self) -> list[str]:
        """Loss, crack, and then every other kind that a region has."""
        return list(dict.fromkeys([LOSS, CRACK, *(region.kind for region in self.regions)]))

    @property
    def decisions(self) -> list[Decision]:
        """All that a person has decided, to store or to give to the next survey."""
        decided = [r for r in self.regions if r.status != "proposed" or r.kind != r.found_as]
        return [*self.unmatched, *map(Decision.about, decided)]

    def set_pixel_size(self, pixel_size: str | float | None) -> None:
        """Text such as "0.5mm", a number of millimetres, or None to report pixels."""
        size = None if pixel_size is None else millimetres(pixel_size)
        self.record = self.record.model_copy(update={"pixel_size_mm": size})

    def region(self, id: int) -> Region:
        if not 1 <= id <= len(self.regions):
            raise MuralError(f"There is no region {id}: this survey has {len(self.regions):,}.")
        return self.regions[id - 1]

    def regions_at(self, row: float, column: float, within: float = 2) -> list[Region]:
        """The regions within so many pixels of a place in the image, nearest first."""
        place = shapely.Point(column + 0.5, row + 0.5)
        near = shapely.STRtree([r.outline for r in self.regions]).query(place, "dwithin", within)
        return sorted((self.regions[n] for n in near), key=lambda r: r.outline.distance(place))

    def decide(self, id: int, status: Status | None = None, *, kind: str | None = None) -> Region:
        """Confirm, reject or reclassify a region. Its measures stay as they are."""
        region = self.region(id)
        if status is not None and status not in STATUSES:
            raise MuralError(f"{status!r} is not a status: choose from {', '.join(STATUSES)}.")
        kind = region.kind if kind is None else checked_kind(kind)
        self.regions[id - 1] = replace(region, status=status or region.status, kind=kind)
        return self.regions[id - 1]

    def restore(self, decisions: Iterable[Decision]) -> None:
        """Give earlier decisions to the regions that now lie in their places. Later ones win."""
        decisions = list(decisions)
        for decision, indices in zip(decisions, attach(decisions, self.regions), strict=True):
            if not indices and decision not in self.unmatched:
                self.unmatched.append(decision)
            for index in indices:
                kind = decision.kind or self.regions[index].found_as
                self.decide(index + 1, decision.status, kind=kind)

    def rows(self) -> list[dict[str, Any]]:
        """One row for each region, as in regions.csv."""
        sheet = self.sheet
        return [sheet.row(region) for region in self.regions]

    def totals(self) -> list[dict[str, Any]]:
        """For each kind and status: the count, the area, its share of the image, and crack length.

        Rejected regions are in no total.
        """
        sheet = self.sheet
        return [
            {
                "kind": kind,
                "status": status,
                "regions": len(regions),
                sheet.area_column: sum(r.area for r in regions) * sheet.size**2,
                "share": sum(r.area for r in regions) / (self.shape[0] * self.shape[1]),
                f"length_{sheet.unit}": (
                    sum(r.length for r in regions) * sheet.size if kind == CRACK else None
                ),
            }
            for (kind, status), regions in self.mapped().items()
        ]

    def mapped(self) -> dict[tuple[str, Status], list[Region]]:
        """The regions that are not rejected, by kind and status."""
        shown: tuple[Status, ...] = ("confirmed", "proposed")
        groups: dict[tuple[str, Status], list[Region]]
        groups = {(kind, status): [] for kind in self.kinds for status in shown}
        for region in self.regions:
            groups.get((region.kind, region.status), []).append(region)
        return {key: regions for key, regions in groups.items() if regions}

    def write(
        self,
        folder: str | os.PathLike[str],
        *,
        background: ImageLike | None = None,
        title: str | None = None,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> list[Path]:
        """Write regions.csv, regions.geojson, map.svg, map.dxf and report.html.

        The report shows the damage over `background`, a photograph or drawing of the mask's size.
        No file appears until all are whole, and none is replaced without `overwrite`.
        """
        from napari_mural.survey.deliver import deliver

        return deliver(self, Path(folder), background, title, overwrite, progress)


def survey_damage(
    mask: ImageLike | None = None,
    *,
    classes: Mapping[str, ImageLike] | None = None,
    pixel_size: str | float | None = None,
    crack_width: float | None = None,
    min_area: float = 0,
    damage_is: Shade | None = None,
    decisions: Iterable[Decision] = (),
    progress: Progress | None = None,
) -> Survey:
    """Find and measure every region of damage, on a wall of any size.

    Parameters
    ----------
    mask
        A mask or chances of damage, which is split into losses and cracks by shape.
    classes
        Further masks by name, such as "salt". They may overlap each other and `mask`.
    pixel_size
        Text such as "0.5mm", or millimetres. Else the mask's own is used, or else pixels.
    crack_width
        The widest crack, from 1 to 100 pixels. By default 12, times the mask's recorded scale.
    min_area
        Regions of fewer pixels are left out.
    damage_is
        "black" for masks drawn on white. A nearly white mask needs "white" or "black".
    decisions
        The `decisions` of an earlier survey of this wall.
    """
    images: dict[str | None, ImageLike] = {} if mask is None else {None: mask}
    for name, image in (classes or {}).items():
        if images.setdefault(checked_kind(name), image) is not image:
            raise MuralError(f"Two classes are called {name!r}: rename one.")
    if not images:
        raise MuralError("There is nothing to survey: give a mask, or masks of classes.")
    if damage_is not in (None, "white", "black"):
        raise MuralError(f"damage_is={damage_is!r}: choose white or black.")
    record = record_of(next(iter(images.values())))
    size = record.pixel_size_mm if pixel_size is None else millimetres(pixel_size)
    if crack_width is None:
        crack_width = min(CRACK_WIDTH * max(record.scale or 1, 1), _WIDEST_CRACK)
    if not 1 <= crack_width <= _WIDEST_CRACK:
        raise MuralError(f"crack_width={crack_width:g}: give 1 to {_WIDEST_CRACK} pixels.")
    if not min_area >= 0:
        raise MuralError(f"min_area={min_area:g}: give a number of pixels, or 0.")

    subjects = {name: f"The mask of {name!r}" if name else "The mask" for name in images}
    planes = {name: damaged_pixels(images[name], subjects[name], damage_is) for name in images}
    first = next(iter(planes.values()))
    for key, plane in planes.items():
        check_same_size(first.shape, plane.shape, subjects[key])
    step = Step(stage="survey", parameters={"crack_width": crack_width, "min_area": min_area})
    survey = Survey(
        find_regions(planes, crack_width, min_area, progress),
        first.shape,
        record.model_copy(update={"pixel_size_mm": size, "steps": (*record.steps, step)}),
        tuple(note for plane in planes.values() for note in plane.notes),
    )
    survey.restore(decisions)
    return survey
