"""A survey's regions on the screen: outlined by status, found by a click, and jumped to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from napari.layers import Vectors
from napari.utils.colormaps.standardize_color import transform_color

from napari_mural.survey import Survey
from napari_mural.viewer.demand import visible_window
from napari_mural.viewer.layers import VIEW_ONLY, placement_of

COLOURS = {"selected": "#ffe600", "confirmed": "#00c389", "rejected": "#8fa3ff"}
_MOST = 1000
"""So many regions are outlined at once: the largest in view."""
_LEAST_VIEW = 240


class Outlines:
    """Outlines only what is in view and is selected or decided. Call `draw` often."""

    def __init__(self, viewer: Any, mask: Any, survey: Survey) -> None:
        self._viewer, self._mask, self._survey = viewer, mask, survey
        self._shapes = np.array([region.outline for region in survey.regions], object)
        self._tree = shapely.STRtree(self._shapes)
        self._drawn: tuple[Any, ...] | None = None

    def id_at(self, position: Sequence[float]) -> int | None:
        """The region under a place in the world, or within a few screen pixels of it."""
        row, column = self._mask.world_to_data(position)[-2:] + 0.5
        near = self._tree.query_nearest(shapely.Point(column, row), 4 * self._pixel)
        return int(near[0]) + 1 if len(near) else None

    def jump_to(self, id: int) -> None:
        left, top, right, bottom = self._survey.region(id).outline.bounds
        camera, viewer = self._viewer.scene.camera, self._viewer
        centre = self._mask.data_to_world(((top + bottom - 1) / 2, (left + right - 1) / 2))
        camera.center = tuple(centre[axis] for axis in viewer.dims.displayed[-2:])
        side = max(2 * (right - left), 2 * (bottom - top), _LEAST_VIEW) * abs(self._mask.scale[0])
        camera.zoom = min(viewer.canvas.viewbox_size(viewer.layers)) / side

    def draw(self, selected: Sequence[int], version: object) -> None:
        """`version` must change with each decision."""
        window = rows, columns = visible_window(self._viewer, self._mask)
        if self._drawn == (state := (window, self._pixel, selected, version)):
            return
        self._drawn, chosen, regions = state, set(selected), self._survey.regions
        in_view = self._tree.query(shapely.box(columns.start, rows.start, columns.stop, rows.stop))
        marked = [n for n in in_view.tolist() if n + 1 in chosen or regions[n].status != "proposed"]
        marked = sorted(marked, key=lambda n: (n + 1 in chosen, regions[n].area))[-_MOST:]
        names = ["selected" if n + 1 in chosen else regions[n].status for n in marked]
        plain = shapely.simplify(self._shapes[marked], self._pixel / 2)
        rings, owners = shapely.get_rings(plain, return_index=True)
        points, ring = shapely.get_coordinates(rings, return_index=True)
        points, joined = points[:, ::-1] - 0.5, ring[1:] == ring[:-1]
        vectors = np.stack([points[:-1], np.diff(points, axis=0)], axis=1)[joined]
        layer = self._layer(create=bool(marked))
        if layer is not None:
            layer.data, layer.edge_width = vectors, 2 * self._pixel
            if marked:
                colours = transform_color([COLOURS[name] for name in names])
                layer.edge_color = colours[owners[ring[:-1][joined]]]

    def clear(self) -> None:
        if (layer := self._layer(create=False)) is not None:
            self._viewer.layers.remove(layer)

    @property
    def _pixel(self) -> float:
        """One pixel of the screen, in pixels of the mask."""
        return float(1 / self._viewer.scene.camera.zoom / abs(self._mask.scale[0]))

    def _layer(self, *, create: bool) -> Vectors | None:
        layers = self._viewer.layers
        layer = next((each for each in layers if __name__ in each.metadata), None)
        if layer is None and create:
            active = list(layers.selection)
            layer = Vectors(
                name="survey outlines",
                ndim=2,
                vector_style="line",
                opacity=1,
                metadata={__name__: True, VIEW_ONLY: True},
                **placement_of(self._mask),
            )
            layers.append(layer)
            layers.selection = active
        return layer
