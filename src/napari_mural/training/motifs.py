"""Drawings made of ornament, for training without any real drawing."""

import cv2
import numpy as np

from napari_mural.training.chance import Rng, log_uniform, pick

# A shape is a run of complex points. A closed one hides whatever was drawn before it.
Shapes = list[np.ndarray]
_ALONG = np.linspace(0, 1, 120)


def _spine(turning: np.ndarray) -> np.ndarray:
    return np.cumsum(np.exp(1j * turning)) / len(turning)


def band(spine: np.ndarray, width: np.ndarray) -> np.ndarray:
    heading = np.gradient(spine)
    across = 1j * heading / np.abs(heading) * width
    outline = np.concatenate([spine + across, (spine - across)[::-1]])
    return np.append(outline, outline[0])


def _leaf(rng: Rng) -> Shapes:
    spine = _spine(rng.normal(0, 1.5) * _ALONG + rng.normal(0, 0.5) * np.sin(6 * _ALONG))
    width = rng.uniform(0.07, 0.25) * np.sin(np.pi * _ALONG ** rng.uniform(0.5, 1.5))
    return [band(spine, width), *([spine[10:90]] if rng.random() < 0.4 else [])]


def _ribbon(rng: Rng) -> Shapes:
    wave = np.sin(rng.uniform(3, 12) * _ALONG + rng.uniform(0, 6))
    spine = 4 * _spine(rng.uniform(0.2, 1.3) * wave)
    width = rng.uniform(0.1, 0.3) * (1 + 0.4 * np.sin(rng.uniform(3, 12) * _ALONG))
    return [band(spine, width * share) for share in pick(rng, [(1,), (1, 0.35), (1, 0.55, 0.15)])]


def _scroll(rng: Rng) -> Shapes:
    return [2 * _spine(rng.choice([-1, 1]) * rng.uniform(5, 13) * _ALONG**2)]


def _rosette(rng: Rng) -> Shapes:
    petal, count = _leaf(rng)[0] / 2, rng.integers(5, 10)
    heart = rng.uniform(0.08, 0.2) * np.exp(2j * np.pi * _ALONG)
    return [*(petal * np.exp(2j * np.pi * k / count) for k in range(count)), heart]


def _folds(rng: Rng) -> Shapes:
    bend, fan, gap = rng.normal(0, 0.8), rng.normal(0, 0.08), rng.uniform(0.08, 0.3)
    return [2 * _spine(bend * _ALONG + fan * k) + 1j * gap * k for k in range(rng.integers(1, 8))]


def _frame(rng: Rng) -> Shapes:
    corners = np.array([0, 1, 1 + 1j, 1j, 0])
    return [corners.real * rng.uniform(1, 6) + 1j * corners.imag * rng.uniform(0.2, 2)]


def ornament(rng: Rng, side: int = 256) -> np.ndarray:
    """A drawing of overlapping leaves, ribbons, scrolls, rosettes and folds, black on white."""
    page = np.full((side, side), 255, np.uint8)
    size = log_uniform(rng, 40, 90)
    for _ in range(round(rng.uniform(0.8, 2.5) * (side / size) ** 2)):
        motif = pick(rng, [_leaf, _leaf, _leaf, _ribbon, _scroll, _rosette, _folds, _frame])
        pose = size * rng.uniform(0.6, 1.4) * np.exp(1j * rng.uniform(0, 2 * np.pi))
        origin = complex(*rng.uniform(0, side, 2))
        for shape in motif(rng):
            placed = 16 * (origin + pose * shape)
            points = [np.stack([placed.real, placed.imag], 1).round().astype(np.int32)]
            if np.isclose(shape[0], shape[-1]):
                cv2.fillPoly(page, points, 255, shift=4)
            cv2.polylines(page, points, False, 0, 2, cv2.LINE_AA, shift=4)
    return page
