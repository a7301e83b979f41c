"""The design: a lotus rosette between vines, ribbons and clouds, above a hanging valance."""

from typing import Any

import numpy as np

from napari_mural.training.motifs import band
from napari_mural.training.sample import shapes
from napari_mural.training.sample.brush import Brush, Colour
from napari_mural.training.sample.shapes import ALONG, CIRCLE, PETAL, TREFOIL, curve, spiral

HEIGHT, WIDTH = 1000, 1600
_CENTRE = 800 + 468j

_WHITE, _SOOT, _EARTH, _GOLD = (232, 220, 194), (66, 50, 44), (134, 68, 52), (214, 166, 92)
# Each pigment is laid in steps from pale to deep.
_GREEN = ((150, 196, 164), (76, 150, 124), (40, 94, 82))
_BLUE = ((152, 178, 188), (82, 118, 152), (46, 66, 104))
_RED = ((228, 184, 142), (192, 114, 76), (140, 56, 42))
Tones = tuple[Colour, ...]

# Each palmette's place along the vine, and its length and direction.
_PALMETTES = ((113, 78 - 52j), (133, 75 + 70j), (155, -78 + 66j), (172, -104 + 6j))
# The centres and radii of a cloud's curls, and the knots of a ribbon's path.
_PUFFS = ((2 - 34j, 18j), (50 + 4j, -18), (20 + 22j, -18j), (28 - 16j, 21j), (-6 + 0j, 25))
_FLIGHT = (322, 385 + 20j, 400 + 70j, 335 + 120j, 345 + 180j, 440 + 215j, 420 + 310j, 330 + 322j)


def _around(brush: Brush, count: int, phase: float = 0) -> np.ndarray:
    """Directions at even steps round a circle, as well as a hand can space them."""
    slip = brush.rng.normal(0, 0.008, (2, count))
    return np.exp(2j * np.pi * (np.arange(count) + phase) / count + slip[0] + 1j * slip[1])


def _curl(brush: Brush, at: complex, size: complex, hand: int, colour: Colour) -> None:
    coil = spiral(hand * abs(size) / 15, 0.12)
    brush.fill(at + size * CIRCLE, colour)
    brush.stroke(at + size * coil)


def _rosette(brush: Brush) -> None:
    """A baoxianghua, laid from its outermost whorl of petals to its seed pod."""

    def whorl(way: complex, start: float, outline: np.ndarray, *tones: Colour) -> None:
        brush.fill(_CENTRE + way * (start + outline), *tones)

    for way in _around(brush, 8, 0.5):
        whorl(way, 235, 105 * PETAL, _WHITE, _GOLD, _RED[1])
    for way in _around(brush, 8):
        whorl(way, 125, 205 * shapes.PEONY, _WHITE, *_GREEN)
        whorl(way, 190, 92 * TREFOIL, _WHITE, *_RED[1:])
        whorl(way, 165, 76 * PETAL, _GOLD, _SOOT)
    for way in _around(brush, 8, 0.5):
        whorl(way, 100, 162 * PETAL, _WHITE, *_BLUE)
        whorl(way, 150, 66 * PETAL, *_RED)
        for hand in (1, -1):
            _curl(brush, _CENTRE + way * (160 + 21j * hand), -20 * way, hand, _WHITE)
    brush.fill(_CENTRE + 142 * CIRCLE, _GREEN[1])
    brush.fill(_CENTRE + 133 * CIRCLE, _EARTH)
    for way in _around(brush, 32):
        whorl(way, 119, 7.5 * CIRCLE, _WHITE)
    brush.fill(_CENTRE + 105 * CIRCLE, _GOLD, _SOOT, step=7)
    for way in _around(brush, 8, 0.5):
        whorl(way, 30, 70 * PETAL, *_GREEN)
    for way in _around(brush, 8):
        whorl(way, 18, 62 * PETAL, _WHITE, *_RED[1:])
    brush.fill(_CENTRE + 36 * CIRCLE, _WHITE, _GREEN[1], step=7)
    for seed in (0, *(17 * _around(brush, 6))):
        brush.fill(_CENTRE + seed + 5 * CIRCLE, _GOLD, ink=2.2)


def _quarter(brush: Brush, across: int, down: int) -> None:
    """One corner of the field, drawn as the lower right one and reflected into place."""

    def place(path: Any) -> Any:
        return _CENTRE + across * path.real + 1j * down * path.imag

    def leaf(at: complex, size: complex, hand: int, tones: Tones) -> None:
        outline = shapes.frond(brush.rng.uniform(2.5, 2.9))
        brush.fill(place(at + size * (outline if hand > 0 else outline.conj())), *tones, step=7)

    for k, face in enumerate(shapes.ribbon(curve(*_FLIGHT), 15, 3)):
        brush.fill(place(face), *((_WHITE, _BLUE[1]), (_GOLD, _GREEN[1]))[k % 2], step=7)

    first, second = (_GREEN, _BLUE)[::down]
    eye = 630 + 176j
    coil = eye - 150j * spiral(1.08, 0.62) * (1 - 0.5 * ALONG**16)
    stem = np.r_[curve(320 + 5j, 440 + 5j, 560 + 12j, coil[0])[:-1], coil]
    ways = shapes.heading(stem)
    leaf(stem[30], 100 + 22j, 1, _RED)
    for index in range(102, 160, 11):
        leaf(stem[index], 100 * ways[index] * np.exp(0.42j), 1, _GREEN[:2])
    for k, (index, size) in enumerate(_PALMETTES):
        brush.fill(
            place(stem[index] + size * (0.22 + 0.66 * shapes.BUD)), _WHITE, *_RED[1:], step=7
        )
        for hand in (1, -1):
            leaf(stem[index], 0.95 * size * np.exp(0.5j * hand), hand, (_BLUE, _GREEN)[k % 2])
    brush.fill(place(band(stem, np.linspace(7, 4.5, len(stem)))), _WHITE)
    heart = place(eye - 2 + 2j)
    for way in _around(brush, 6, 0.5):
        brush.fill(heart + way * (18 + 70 * PETAL), *second, step=7)
    for way in _around(brush, 6):
        brush.fill(heart + way * (8 + 58 * TREFOIL), _WHITE, _RED[1], step=7)
    brush.fill(heart + 25 * CIRCLE, _GOLD, first[2])

    cloud = 318 + 262j
    tail = curve(cloud, 265 + 300j, 215 + 296j, 180 + 326j, 85 + 324j)
    brush.fill(place(band(tail, 20 * (1 - ALONG) + 1)), *second, step=7)
    for k, (at, size) in enumerate(_PUFFS):
        _curl(brush, place(cloud + at), size, (-1) ** k * across * down, (_WHITE, second[0])[k < 3])


def _stripe(brush: Brush, top: float, bottom: float, colour: Colour) -> None:
    run = np.linspace(-20, WIDTH + 20, 200)
    brush.fill(np.r_[run + 1j * top, run[::-1] + 1j * bottom], colour)


def _row(brush: Brush, y: float, gap: float, phase: float = 0) -> np.ndarray:
    x = np.arange((phase - 1) * gap, WIDTH + gap, gap)
    return x + 1j * y + brush.rng.normal(0, 0.7, (len(x), 2)) @ [1, 1j]


def _pearls(brush: Brush, y: float) -> None:
    _stripe(brush, y - 25, y + 25, _GREEN[1])
    _stripe(brush, y - 16, y + 16, _SOOT)
    for at in _row(brush, y, 27):
        brush.fill(at + brush.rng.normal(9, 0.4) * CIRCLE, _WHITE, ink=0)


def _borders(brush: Brush) -> None:
    """Lozenges above, a pleated valance with lappets and bells below, and pearls between."""
    _stripe(brush, -20, 90, _RED[0])
    for k, at in enumerate(_row(brush, 40, 160)):
        for way in (1j, -1j):
            brush.fill(at + 80 - 50 * way + 42 * way * TREFOIL, _WHITE, *_RED[1:], step=7)
        brush.fill(at + 78 * shapes.LOZENGE, _WHITE, *(_GREEN, _BLUE)[k % 2], step=7)
    _stripe(brush, 840, HEIGHT + 20, _RED[0])
    for k, at in enumerate(_row(brush, 850, 25)):
        pleat = at + band(170j * ALONG, np.full(100, 13))
        brush.fill(pleat, (_WHITE, _RED[0], _RED[1], _RED[0])[k % 4])
    for k, at in enumerate(_row(brush, 846, 100)):
        brush.fill(at + 122j + 28j * PETAL, _GOLD)
        brush.fill(at + 132j * shapes.LAPPET, _WHITE, *(_BLUE, _GREEN)[k % 2], step=7)
    for at in _row(brush, 846, 50, 0.5):
        brush.fill(at + 25 * CIRCLE, _WHITE, *_RED[1:], step=7)
    for y in (107, 826):
        _pearls(brush, y)


def paint_frieze(brush: Brush) -> None:
    """Paint the whole wall as it was when new."""
    _stripe(brush, -20, HEIGHT + 20, _EARTH)
    for across in (1, -1):
        for down in (1, -1):
            _quarter(brush, across, down)
    _rosette(brush)
    _borders(brush)
