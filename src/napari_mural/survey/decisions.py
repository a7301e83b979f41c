"""What a person decided about a region, kept by place so that it outlives the region's number."""

import unicodedata
from collections.abc import Sequence
from typing import Annotated

import numpy as np
import shapely
from pydantic import AfterValidator, BaseModel

from napari_mural.errors import MuralError
from napari_mural.survey.regions import CRACK, LOSS, Region, Status

_DRIFT = 3
"""How far, in pixels, an outline may move between two runs of a model."""
_COVERED = 2 / 3


def checked_kind(name: str) -> str:
    """A class name on one line. `Crack` is the same kind as `crack`."""
    # A name that comes from a file on macOS may have its accents apart.
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not (0 < len(name) <= 100 and name.replace("\u200c", "").isprintable()):
        raise MuralError(f"{name[:40]!r} cannot name a kind: give 1 to 100 visible characters.")
    return name.lower() if name.lower() in (LOSS, CRACK) else name


def _checked_outline(text: str) -> str:
    outline = shapely.from_wkt(text, on_invalid="ignore") if text.startswith("POLYGON") else None
    if not (outline and outline.is_valid):
        raise ValueError("not a valid polygon")
    return text


class Decision(BaseModel, frozen=True):
    """Plain data, for a project to store."""

    outline: Annotated[str, AfterValidator(_checked_outline)]
    """The region that was judged, as WKT in pixels."""
    found_as: str
    status: Status
    kind: Annotated[str, AfterValidator(checked_kind)] | None = None
    """The kind that the person gave it, if another."""

    @classmethod
    def about(cls, region: Region) -> "Decision":
        kind = None if region.kind == region.found_as else region.kind
        outline = region.outline.wkt
        return cls(outline=outline, found_as=region.found_as, status=region.status, kind=kind)


def attach(decisions: Sequence[Decision], regions: Sequence[Region]) -> list[list[int]]:
    """For each decision, the indices of the regions that lie mostly where it was made.

    So the parts of a region that has split inherit it, and a region that has grown does not.
    """
    outlines = np.array([region.outline for region in regions], object)
    tree = shapely.STRtree(outlines)
    matches = []
    for decision in decisions:
        judged = shapely.from_wkt(decision.outline)
        near = [
            index
            for index in tree.query(judged, "dwithin", _DRIFT).tolist()
            if _source(regions[index].found_as) == _source(decision.found_as)
        ]
        same = [index for index in near if shapely.equals_identical(outlines[index], judged)]
        matches.append(same or _mostly_within(judged, near, outlines))
    return matches


def _source(kind: str) -> str:
    """Losses and cracks come from one mask, and a new run may see one as the other."""
    return LOSS if kind == CRACK else kind


def _mostly_within(judged: shapely.Polygon, near: list[int], outlines: np.ndarray) -> list[int]:
    around = judged.buffer(_DRIFT, quad_segs=2)
    covered = [n for n in near if (outlines[n] & around).area >= _COVERED * outlines[n].area]
    # A speck beside the region was never judged, but a hairline crack may have moved off itself.
    overlapping = [n for n in covered if (outlines[n] & judged).area > 0]
    return overlapping or [n for n in covered if outlines[n].length >= judged.length / 2]
