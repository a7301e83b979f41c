"""From image pixels to the units and axes of what is handed over."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from napari_mural.records import Record
from napari_mural.survey.regions import CRACK, LOSS, Region

_BATCH = 1000
_COLOURS = {LOSS: "#d81b60", CRACK: "#0057b8"}
_CLASS_COLOURS = ("#009e73", "#e6a100", "#d55e00", "#35a9d6", "#6f4c9b", "#7a4a21", "#333333")


@dataclass(frozen=True)
class Sheet:
    """Millimetres if the record has a pixel size, and else pixels."""

    shape: tuple[int, ...]
    record: Record

    @cached_property
    def size(self) -> float:
        return self.record.pixel_size_mm or 1.0

    @cached_property
    def unit(self) -> str:
        return "mm" if self.record.pixel_size_mm else "px"

    @cached_property
    def digits(self) -> int:
        """Decimals that keep a hundredth of a pixel."""
        return max(2 + math.ceil(-math.log10(self.size)), 0)

    @property
    def extent(self) -> tuple[float, float]:
        """The image's width and height."""
        return self.shape[1] * self.size, self.shape[0] * self.size

    @cached_property
    def area_column(self) -> str:
        return "area_mm2" if self.record.pixel_size_mm else "area_px"

    @cached_property
    def columns(self) -> list[str]:
        lengths = [f"{name}_{self.unit}" for name in ("length", "width", "x", "y")]
        return ["id", "kind", "status", self.area_column, *lengths, "row", "column"]

    def row(self, region: Region) -> dict[str, Any]:
        """x and y run right and up from the lower left corner, as in CAD."""
        x, y = region.column + 0.5, self.shape[0] - region.row - 0.5
        area = round(region.area * self.size**2, 2 * self.digits)
        lengths = [round(n * self.size, self.digits) for n in (region.length, region.width, x, y)]
        values = (region.id, region.kind, region.status, area, *lengths, region.row, region.column)
        return dict(zip(self.columns, values, strict=True))

    def provenance(self) -> str:
        """JSON in ASCII, for a file's metadata."""
        record = self.record.model_dump(mode="json")
        return json.dumps({"version": 1, "unit": self.unit, "record": record})

    def placed(self, shapes: Sequence[Any] | np.ndarray, *, up: bool) -> Iterator[np.ndarray]:
        """The shapes in the sheet's units, a batch at a time. With `up`, y runs upwards."""
        factors = np.array([self.size, -self.size if up else self.size])
        origin = np.array([0, self.extent[1] * up])
        for start in range(0, len(shapes), _BATCH):
            batch = shapes[start : start + _BATCH]
            yield shapely.transform(batch, lambda xy: (xy * factors + origin).round(self.digits))

    def paths(self, shapes: Sequence[Any] | np.ndarray, *, up: bool) -> Iterator[list[np.ndarray]]:
        """For each shape, the (n, 2) points of its lines, or of its outline and then its holes."""
        for batch in self.placed(shapes, up=up):
            areas = shapely.get_dimensions(batch) == 2
            batch[areas] = shapely.boundary(batch[areas])
            lines = shapely.get_parts(batch)
            stops = np.cumsum(shapely.get_num_coordinates(lines))
            points = iter(np.split(shapely.get_coordinates(lines), stops))
            for count in shapely.get_num_geometries(batch):
                yield [next(points) for _ in range(count)]


def spell(form: str, points: np.ndarray) -> str:
    """Fill `form` in once for each row. One call, since a wall has millions of points."""
    return (form * len(points)) % tuple(points.ravel().tolist())


def colours(kinds: list[str]) -> dict[str, str]:
    """A colour for each kind. Those of loss and crack are rare in earth pigments."""
    others = [kind for kind in kinds if kind not in _COLOURS]
    return _COLOURS | {k: _CLASS_COLOURS[n % len(_CLASS_COLOURS)] for n, k in enumerate(others)}
