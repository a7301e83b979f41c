"""Outlines of Tang ornament. Each is about one unit long and points along the real axis."""

from itertools import pairwise

import numpy as np

from napari_mural.training.motifs import band

ALONG = np.linspace(0, 1, 100)
CIRCLE = np.exp(2j * np.pi * ALONG)


def curve(*knots: complex) -> np.ndarray:
    """A smooth path from the first knot to the last, made by cutting corners."""
    path = np.array(knots, complex)
    for _ in range(4):
        cuts = path[:-1, None] + np.diff(path)[:, None] * [0.25, 0.75]
        path = np.r_[path[0], cuts.ravel(), path[-1]]
    run = np.cumsum(np.abs(np.diff(path, prepend=path[0])))
    return np.interp(ALONG, run / run[-1], path)


def heading(path: np.ndarray) -> np.ndarray:
    slope = np.gradient(path)
    return slope / np.abs(slope)


def _mirrored(half: np.ndarray) -> np.ndarray:
    return np.r_[half, half[::-1].conj()]


def _lobed(path: np.ndarray, lobes: float, depth: float) -> np.ndarray:
    return path + 1j * heading(path) * depth * np.abs(np.sin(np.pi * lobes * ALONG)) ** 0.8


def spiral(turns: float, end: float) -> np.ndarray:
    """A coil about the origin, from radius one to radius `end`."""
    return (1 + (end - 1) * ALONG) * np.exp(2j * np.pi * turns * ALONG)


def frond(bend: float) -> np.ndarray:
    """A leaf with a lobed back and a tip that curls over."""
    rib = np.cumsum(np.exp(1j * bend * (0.55 * ALONG + 0.65 * ALONG**4))) / len(ALONG)
    width = np.sin(np.pi * ALONG**0.95) * 1j * heading(rib)
    back = rib - width * (0.13 + 0.075 * np.abs(np.sin(5 * np.pi * ALONG)) ** 0.8)
    return np.r_[back, (rib + 0.11 * width)[::-1]]


def ribbon(path: np.ndarray, width: float, twists: int) -> list[np.ndarray]:
    """The faces that a ribbon shows in turn as it twists along a path."""
    swell = width * np.abs(np.sin(np.pi * twists * ALONG)) ** 0.7 + 1
    cuts = np.linspace(0, len(path) - 1, twists + 1).round().astype(int)
    return [band(path[a : b + 1], swell[a : b + 1]) for a, b in pairwise(cuts)]


PETAL = _mirrored(curve(0, 0.1 + 0.3j, 0.5 + 0.46j, 0.82 + 0.3j, 0.87 + 0.07j, 1))
PEONY = _mirrored(_lobed(curve(0, 0.1 + 0.36j, 0.55 + 0.52j, 0.85 + 0.26j, 0.93), 5.5, 0.07))
TREFOIL = _mirrored(_lobed(curve(0, 0.1 + 0.4j, 0.7 + 0.45j, 0.83), 2.5, 0.17))
BUD = PETAL.real + 0.8j * PETAL.imag
LOZENGE = np.interp(np.linspace(0, 4, 101), range(5), [1, 0.62j, -1, -0.62j, 1])
LAPPET = _mirrored(
    np.r_[np.linspace(0, 0.36j, 9), curve(0.02 + 0.36j, 0.3 + 0.33j, 0.7 + 0.12j, 1)]
)
