"""A copy of the photograph that lies over everything, and ends at a line."""

from typing import Any

import cv2
import numpy as np
from napari.layers import Image

from napari_mural.pixels import Pixels, Window, read, whole, window_of
from napari_mural.tones import to_rgb
from napari_mural.viewer import pyramid
from napari_mural.viewer.demand import visible_window
from napari_mural.viewer.layers import VIEW_ONLY, levels_of, placement_of

_LINE = (255, 213, 74, 255)
_LINE_SCREEN_PIXELS = 2


class _Curtain:
    """One level of the photograph, transparent to the right of `edge`."""

    dtype, ndim = np.dtype(np.uint8), 3

    def __init__(self, pixels: Pixels) -> None:
        self._pixels = pixels
        self.shape = (*pixels.shape[:2], 4)
        self.size = int(np.prod(self.shape))
        self.edge, self.line = 0, 1
        self._window: Window | None = None
        self._colours: np.ndarray = np.empty((0, 0, 4), np.uint8)
        self._shown = self._colours

    def __getitem__(self, key: Any) -> np.ndarray:
        window = window_of(key, self.shape)
        if window is None:
            return np.asarray(self)[key]
        if window != self._window:
            colours = cv2.cvtColor(to_rgb(read(self._pixels, window)), cv2.COLOR_RGB2RGBA)
            self._window, self._colours, self._shown = window, colours, np.empty_like(colours)
        self.draw()
        return self._shown

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self[whole(self.shape)]

    def draw(self) -> None:
        """Draws in place, since napari reads the coarsest level only once."""
        if self._window:
            edge = max(self.edge - self._window[1].start, 0)
            self._shown[:, :edge], self._shown[:, edge:] = self._colours[:, :edge], 0
            self._shown[:, max(edge - self.line, 0) : edge] = _LINE


class Wipe:
    """Shows the photograph left of a line, and whatever else is visible to its right."""

    def __init__(self, viewer: Any, photo: Any) -> None:
        levels = levels_of(photo)
        if len(levels) == 1:
            count = pyramid.level_count(levels[0].shape)
            levels += [pyramid.Reduced(levels[:1], level) for level in range(1, count)]
        self._curtains = [_Curtain(level) for level in levels]
        self.photo, self.share = photo, 0.5
        self._placed: tuple[int, float] | None = None
        self.layer = Image(
            self._curtains if len(levels) > 1 else self._curtains[0],
            name=f"{photo.name} wipe",
            metadata={VIEW_ONLY: True},
            rgb=True,
            multiscale=len(levels) > 1,
            contrast_limits=(0, 255),
            interpolation2d=photo.interpolation2d,
            projection_mode="none",
            **placement_of(photo),
        )
        viewer.add_layer(self.layer)
        self.follow(viewer)

    def follow(self, viewer: Any) -> None:
        """Put the line at `share` of the way across the part of the photograph that is in view."""
        columns = visible_window(viewer, self.photo)[1]
        edge = round(columns.start + self.share * (columns.stop - columns.start))
        line = _LINE_SCREEN_PIXELS / viewer.scene.camera.zoom / abs(self.layer.scale[1])
        if (edge, line) != self._placed:
            self._placed = edge, line
            for curtain in self._curtains:
                ratio = curtain.shape[1] / self._curtains[0].shape[1]
                curtain.edge, curtain.line = round(edge * ratio), max(round(line * ratio), 1)
            self._curtains[-1].draw()
            self.layer.refresh(extent=False, thumbnail=False)
