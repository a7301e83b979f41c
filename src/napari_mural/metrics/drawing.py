"""The scores of a line drawing. Equation numbers are those of the MLineNet paper."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product

import cv2
import numpy as np

from napari_mural.io import Progress
from napari_mural.metrics.components import Census, Pieces, find_pieces
from napari_mural.metrics.forms import HALF, Plane, check_scored, drawing_planes, scored_pixels
from napari_mural.metrics.matching import HALO, match, skeleton
from napari_mural.metrics.sweep import Tile, sweep
from napari_mural.pixels import ImageLike, Window, grow, overlap, within

_GRID = 9
_SSIM_SIDE = 7
_NEIGHBOURS = {"across": (np.s_[:, 1:], np.s_[:, :-1]), "down": (np.s_[1:, :], np.s_[:-1, :])}


@dataclass(frozen=True)
class DrawingScore:
    """Scores from 0 to 1, higher being better. Those that need a reference are None without."""

    tc: float
    lci: float
    stroke_length: float
    """In pixels."""
    ssim: float | None = None
    q: float | None = None
    precision: float | None = None
    recall: float | None = None
    f_score: float | None = None
    notes: tuple[str, ...] = ()
    """What was assumed of the inputs."""


def score_drawing(
    drawing: ImageLike,
    reference: ImageLike | None = None,
    *,
    inside: ImageLike | None = None,
    progress: Progress | None = None,
) -> DrawingScore:
    """Score a drawing of any size, alone or against a tracing of the same size.

    With the mask `inside`, only its white part is scored.
    """
    planes = drawing_planes(drawing, reference)
    sums: Counter[str] = Counter()
    cells: defaultdict[tuple[int, int], Census] = defaultdict(Census)
    measure = partial(_measure, scored_pixels(inside, planes[0].shape))
    for found, pieces in sweep(measure, planes, halo=HALO, progress=progress):
        sums.update(found)
        for cell, piece in pieces.items():
            cells[cell].add(piece)

    check_scored(sums["scored"])
    across, down = (sums[way] / max(sums[f"pairs {way}"], 1) for way in ("across", "down"))
    shares = [cell.count_and_largest()[1] / cell.area for cell in cells.values() if cell.area]
    score = DrawingScore(
        tc=float(1 / (1 + np.log1p((across + down) / 2))),  # Equations 11 and 12
        lci=float(np.mean(shares)) if shares else 0.0,  # Equation 13
        stroke_length=float(sums["length"]),
        notes=tuple(note for plane in planes for note in plane.notes),
    )
    if reference is None:
        return score
    drawn, true = sums["drawn"], sums["true"]
    matched = min(sums["matched"] / 2, drawn, true)
    ssim = sums["ssim"] / sums["ssim_count"] if sums["ssim_count"] else None
    return replace(
        score,
        ssim=ssim,
        q=None if ssim is None else (ssim + score.tc + score.lci) / 3,  # Equation 14
        precision=matched / drawn if drawn else float(not true),
        recall=matched / true if true else float(not drawn),
        f_score=2 * matched / (drawn + true) if drawn + true else 1.0,
    )


def _measure(scored: Plane, tile: Tile) -> tuple[dict, dict[tuple[int, int], Pieces]]:
    """One tile's part of every sum, and its pieces of ink in each cell of the LCI grid."""
    ink, core, inside = tile.planes[0] < HALF, tile.core, scored[tile.reach]
    # Thinning comes before cutting, so that the region's edge bends no skeleton.
    drawn = skeleton(ink) & inside
    ink &= inside
    sums = {"scored": np.count_nonzero(inside[core]), "length": _length(drawn, core)}
    for way, (one, other) in _NEIGHBOURS.items():
        pairs = (inside[one] & inside[other])[core]
        sums[f"pairs {way}"] = np.count_nonzero(pairs)
        sums[way] = np.count_nonzero((ink[one] != ink[other])[core] & pairs)
    if len(tile.planes) == 2:
        true = skeleton(tile.planes[1] < HALF) & inside
        around = grow(core, _SSIM_SIDE // 2, ink.shape)
        ssim, ssim_count = _sum_ssim(tile.planes[:, *around], inside[around])
        sums |= {
            "drawn": int(np.count_nonzero(drawn[core])),
            "true": int(np.count_nonzero(true[core])),
            "matched": sum(int(np.count_nonzero(side[core])) for side in match(drawn, true)),
            "ssim": ssim,
            "ssim_count": ssim_count,
        }
    pieces = {
        cell: find_pieces(ink[within(part, tile.reach)], part)[1]
        for cell, part in _cells(scored.shape, tile.window)
    }
    return sums, pieces


def _cells(shape: tuple[int, ...], window: Window) -> Iterator[tuple[tuple[int, int], Window]]:
    """Each cell of the LCI grid that meets `window`, and the part that they share."""
    spans = (pairwise([size * n // _GRID for n in range(_GRID + 1)]) for size in shape)
    for (top, bottom), (left, right) in product(*spans):
        part = overlap(np.s_[top:bottom, left:right], window)
        if all(span.start < span.stop for span in part):
            yield (top, left), part


def _length(lines: np.ndarray, core: Window) -> float:
    """The length of a skeleton, from its straight and diagonal steps."""
    padded = np.pad(lines, (0, 1))
    here, right = lines[core], padded[:-1, 1:][core]
    below, opposite = padded[1:, :-1][core], padded[1:, 1:][core]
    straight = np.count_nonzero(here & right) + np.count_nonzero(here & below)
    diagonal = np.count_nonzero((here == opposite) & (right == below) & (here != right))
    # Kulpa's factor: a chain of steps overstates a line by this much, averaged over all angles.
    return 0.948 * (straight + np.sqrt(2) * diagonal)


def _sum_ssim(planes: np.ndarray, inside: np.ndarray) -> tuple[float, int]:
    """The sum of SSIM over the whole windows whose centres are inside, and their number."""
    total, count, margin = 0.0, 0, _SSIM_SIDE // 2
    centres = inside[margin:-margin, margin:-margin]
    # Narrow strips stay in the cache.
    for top in range(0, planes.shape[1], 48):
        strip = _ssim(*planes[:, top : top + 48 + _SSIM_SIDE - 1])[centres[top : top + 48]]
        total, count = total + float(strip.sum(dtype=float)), count + strip.size
    return total, count


def _ssim(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """SSIM of each whole window (equation 10), as scikit-image has it but several times faster."""
    count, margin = _SSIM_SIDE**2, _SSIM_SIDE // 2

    def total(values: np.ndarray) -> np.ndarray:
        sums = cv2.boxFilter(values, cv2.CV_32S, (_SSIM_SIDE,) * 2, normalize=False)
        return sums[margin:-margin, margin:-margin]

    # Integer sums keep the variances exact, and fit 32 bits.
    a, b = total(first), total(second)
    x, y = first.astype(np.uint16), second.astype(np.uint16)
    cross, squares = a * b, a * a + b * b
    covariance = count * total(x * y) - cross
    variances = count * (total(x * x) + total(y * y)) - squares
    c1, c2 = (0.01 * 255 * count) ** 2, (0.03 * 255) ** 2 * count * (count - 1)

    def ratio(above: np.ndarray, below: np.ndarray, constant: float) -> np.ndarray:
        return (2 * above.astype(np.float32) + constant) / (below.astype(np.float32) + constant)

    return ratio(cross, squares, c1) * ratio(covariance, variances, c2)
