"""A brush that keeps the true line drawing of whatever it paints."""

from typing import TypeAlias

import cv2
import numpy as np

from napari_mural.training.chance import Rng
from napari_mural.training.motifs import band

Colour: TypeAlias = tuple[int, int, int]
_FINE = 2  # Painted this much larger, then reduced, for smooth edges
_SHIFT = 4


def points(path: np.ndarray, zoom: float = _FINE << _SHIFT) -> list[np.ndarray]:
    """A path as OpenCV takes it."""
    fixed = path * zoom
    return [fixed.view(np.float64).reshape(-1, 2).astype(np.int32)]


def _inset(outline: np.ndarray, step: float) -> list[np.ndarray]:
    """The outlines `step` pixels inside a shape, less those too small to paint."""
    corner = complex(outline.real.min() - 1, outline.imag.min() - 1)
    polygon = points(outline - corner, _FINE)
    mask = np.zeros(polygon[0].max(0)[::-1] + 3, np.uint8)
    cv2.fillPoly(mask, polygon, (1,))
    inside = cv2.distanceTransform(mask, cv2.DIST_L2, 5) > step * _FINE
    rims = cv2.findContours(inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return [
        corner + (rim[::2, 0] @ [1, 1j] + 0.5 + 0.5j) / _FINE
        for rim in rims
        if cv2.contourArea(rim) > max(2.6 * len(rim), 60) * _FINE
    ]


class Brush:
    """Paints paths of complex points, x + iy in pixels. Later shapes hide earlier ones."""

    def __init__(self, rng: Rng, height: int, width: int) -> None:
        self.rng = rng
        self._size = (width, height)
        self._colour = np.zeros((_FINE * height, _FINE * width, 3), np.uint8)
        self._ink = np.zeros(self._colour.shape[:2], np.uint8)
        self._lines = np.zeros_like(self._ink)

    def fill(self, outline: np.ndarray, *tones: Colour, ink: float = 2.7, step: float = 8) -> None:
        """Paint a shape in bands `step` wide, from the rim inwards, and outline it in ink."""
        outline = np.append(outline, outline[0])
        polygon, load = points(outline), self.rng.normal(1, 0.03)
        colour = [load * channel for channel in tones[0]]
        for layer, value in ((self._colour, colour), (self._ink, [0]), (self._lines, [0])):
            cv2.fillPoly(layer, polygon, value, shift=_SHIFT)
        self.stroke(outline, ink)
        for inner in _inset(outline, step) if tones[1:] else ():
            self.fill(inner, *tones[1:], ink=0, step=step)

    def stroke(self, path: np.ndarray, ink: float = 2.7) -> None:
        """Draw a stroke that swells in the middle and tapers to both ends."""
        cv2.polylines(self._lines, points(path), False, (255,), 2 * _FINE - 1, shift=_SHIFT)
        if ink:
            path = path[np.abs(np.diff(path, prepend=np.inf)) > 1e-3]
            run = np.cumsum(np.abs(np.diff(path, prepend=path[0])))
            pressure = 0.75 + 0.35 * np.abs(np.sin(np.pi * run / run[-1])) ** 0.6
            pressure += 0.17 * np.sin(run / self.rng.uniform(7, 16) + self.rng.uniform(0, 7))
            # OpenCV fills a polygon's rim too, which adds half a fine pixel on each side.
            outline = band(path, (ink * pressure - 1 / _FINE) / 2)
            cv2.fillPoly(self._ink, points(outline), (255,), shift=_SHIFT)

    def finish(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The colours, the share of each pixel under ink, and the true lines, in white."""
        colour, ink, lines = (
            cv2.resize(layer, self._size, interpolation=cv2.INTER_AREA)
            for layer in (self._colour, self._ink, self._lines)
        )
        return colour.astype(np.float32), ink / np.float32(255), lines
