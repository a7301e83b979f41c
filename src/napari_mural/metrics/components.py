"""8-connected components, found tile by tile and joined across the seams."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from napari_mural.pixels import Window

_ROW = 1 << 32
"""A pixel's address is its row times this, plus its column."""


@dataclass(frozen=True)
class Pieces:
    """The components of one tile."""

    areas: np.ndarray
    rim: np.ndarray
    """The address of each set pixel on the tile's edge."""
    rim_owners: np.ndarray
    """The piece, counted from 0, to which each of those belongs."""


def find_pieces(mask: np.ndarray, window: Window) -> tuple[np.ndarray, Pieces]:
    """Label the boolean tile at `window`: piece `n` has the label `n + 1`."""
    count, labels = cv2.connectedComponents(np.ascontiguousarray(mask).view(np.uint8))
    height, width = mask.shape
    down, across = np.arange(height), np.arange(width)
    rows = np.concatenate([down, down, np.full(width, 0), np.full(width, height - 1)])
    columns = np.concatenate([np.full(height, 0), np.full(height, width - 1), across, across])
    owners = labels[rows, columns]
    rim = (rows + window[0].start) * _ROW + columns + window[1].start
    areas = np.bincount(labels[mask], minlength=count)[1:]
    return labels, Pieces(areas, rim[owners > 0], owners[owners > 0] - 1)


def join_pieces(tiles: list[Pieces]) -> np.ndarray:
    """The component of every piece, taking the tiles' pieces in order."""
    starts = np.cumsum([0, *(len(tile.areas) for tile in tiles)])
    rim = np.concatenate([tile.rim for tile in tiles])
    owners = np.concatenate([t.rim_owners + n for t, n in zip(tiles, starts, strict=False)])
    order = np.argsort(rim)
    rim, owners = rim[order], owners[order]
    links = []
    for step in (1, _ROW - 1, _ROW, _ROW + 1):
        found = np.searchsorted(rim, rim + step).clip(max=len(rim) - 1)
        touching = (rim[found] == rim + step) & (owners[found] != owners)
        links.append([owners[touching], owners[found[touching]]])
    return group(np.concatenate(links, axis=1), starts[-1])


def group(links: np.ndarray, count: int) -> np.ndarray:
    """The connected component of each of `count` nodes, given a (2, n) array of links."""
    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


class Census:
    """The number of components and the largest one. Only pieces on a seam are kept meanwhile."""

    def __init__(self) -> None:
        self.area = 0
        self._count = self._largest = 0
        self._open: list[Pieces] = []

    def add(self, pieces: Pieces) -> None:
        on_seam, owners = np.unique(pieces.rim_owners, return_inverse=True)
        self.area += int(pieces.areas.sum())
        self._count += len(pieces.areas) - len(on_seam)
        self._largest = max(self._largest, pieces.areas.max(initial=0))
        self._open.append(Pieces(pieces.areas[on_seam], pieces.rim, owners))

    def count_and_largest(self) -> tuple[int, int]:
        areas = np.concatenate([pieces.areas for pieces in self._open])
        joined = np.bincount(join_pieces(self._open), areas)
        return self._count + len(joined), int(joined.max(initial=self._largest))
