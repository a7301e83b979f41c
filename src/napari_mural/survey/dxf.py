"""DXF at true scale. ezdxf makes the document, and entities are streamed into it.

Its own entities would hold every point of a wall in memory, several times over.
"""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from textwrap import wrap
from typing import TextIO

import numpy as np
from ezdxf.colors import RGB
from ezdxf.filemanagement import new

from napari_mural.survey.condition import Survey
from napari_mural.survey.sheet import Sheet, colours, spell

_APPLICATION = "NAPARI_MURAL"
_FIRST_HANDLE, _LAST_HANDLE = 0x10000, 0x7FFFFFFF
_POINT = "10\n%.10g\n20\n%.10g\n"


@dataclass(frozen=True)
class Entities:
    """The model space of an open file."""

    file: TextIO
    owner: str
    layers: dict[str, str]
    handles: Iterator[int]

    def line(self, layer: str, points: np.ndarray, *, dashed: bool, width: float = 0) -> None:
        self._polyline(layer, len(points), spell(_POINT, points), 0, dashed, width)

    def area(self, layer: str, rings: list[np.ndarray], *, dashed: bool, notes: str) -> None:
        """A closed polyline for each ring, and one hatch that leaves the holes open."""
        spelt = [(len(ring) - 1, spell(_POINT, ring[:-1])) for ring in rings]
        for size, points in spelt:
            self._polyline(layer, size, points, 1, dashed)
            self.file.write(notes)
        opacity = 0x02000000 + (64 if dashed else 180)
        self._begin("HATCH", layer, f"440\n{opacity}\n")
        self.file.write(
            "100\nAcDbHatch\n10\n0\n20\n0\n30\n0\n210\n0\n220\n0\n230\n1\n"
            f"2\nSOLID\n70\n1\n71\n0\n91\n{len(rings)}\n"
        )
        for number, (size, points) in enumerate(spelt):
            self.file.write(f"92\n{2 if number else 3}\n72\n0\n73\n1\n93\n{size}\n{points}97\n0\n")
        self.file.write(f"75\n0\n76\n1\n98\n0\n{notes}")

    def _polyline(
        self, layer: str, size: int, points: str, closed: int, dashed: bool, width: float = 0
    ) -> None:
        self._begin("LWPOLYLINE", layer, "6\nDASHED\n" * dashed)
        # 128 runs the dashes on through the vertices, which lie closer than one dash.
        flags = closed + 128 * dashed
        self.file.write(f"100\nAcDbPolyline\n90\n{size}\n70\n{flags}\n43\n{width:.4g}\n{points}")

    def _begin(self, entity: str, layer: str, style: str) -> None:
        self.file.write(
            f"0\n{entity}\n5\n{next(self.handles):X}\n330\n{self.owner}\n"
            f"100\nAcDbEntity\n8\n{self.layers[layer]}\n{style}"
        )


@contextmanager
def drawing(file: TextIO, sheet: Sheet, layers: dict[str, str], dash: float) -> Iterator[Entities]:
    """`layers` gives each name a colour, as #rrggbb."""
    document = new("R2010", units=4 if sheet.unit == "mm" else 0)
    document.appids.add(_APPLICATION)
    document.linetypes.add("DASHED", [1.5 * dash, dash, -dash / 2], description="_ _ _ _")
    for number, part in enumerate(wrap(sheet.provenance(), 200, drop_whitespace=False)):
        document.header.custom_vars.append(f"napari_mural_{number}", part)
    names = {}
    for name, colour in layers.items():
        # DXF forbids some of these in a name, reads others as codes, and ignores case.
        names[name] = re.sub(r'[<>/\\":;?*|=,`^%]', "_", name)
        while document.layers.has_entry(names[name]):
            names[name] += "_"
        added = document.layers.add(names[name])
        if colour != "#000000":  # The default shows on both dark and light screens.
            added.rgb = RGB.from_hex(colour)
    space, (width, height) = document.modelspace(), sheet.extent
    space.reset_extents((0, 0, 0), (width, height, 0))
    document.set_modelspace_vport(max(height, width * 0.7), (width / 2, height / 2))
    # Saving takes a few handles more, so the seed is set in the text.
    text = io.StringIO()
    document.write(text)
    whole = re.sub(r"(\n\$HANDSEED\n  5\n)\w+", rf"\g<1>{_LAST_HANDLE:X}", text.getvalue())
    head, opening, tail = whole.partition("\nSECTION\n  2\nENTITIES\n")
    file.write(head + opening)
    yield Entities(file, space.layout_key, names, count(_FIRST_HANDLE))
    file.write(tail)


def write_map(survey: Survey, file: TextIO) -> None:
    """A layer for each kind. Proposed regions are dashed, and each carries its ID and status."""
    sheet = survey.sheet
    with drawing(file, sheet, colours(survey.kinds), 4 * sheet.size) as entities:
        for (kind, status), regions in survey.mapped().items():
            dashed = status == "proposed"
            shapes = sheet.paths([region.shape for region in regions], up=True)
            for region, paths in zip(regions, shapes, strict=True):
                notes = f"1001\n{_APPLICATION}\n1071\n{region.id}\n1000\n{status}\n"
                if region.shape is region.outline:
                    entities.area(kind, paths, dashed=dashed, notes=notes)
                    continue
                for points in paths:
                    entities.line(kind, points, dashed=dashed)
                    file.write(notes)
