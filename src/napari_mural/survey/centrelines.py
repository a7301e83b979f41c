"""Smooth lines along the middle of cracks and strokes, traced by tile and then joined."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order

from napari_mural.metrics.components import group
from napari_mural.metrics.matching import skeleton
from napari_mural.metrics.sweep import Tile
from napari_mural.survey.kinds import depth

_TOLERANCE = 0.25
"""How far, in pixels, a line may stray to save a vertex."""
_MOST_SMOOTHING = 24


@dataclass(frozen=True)
class Centrelines:
    """The skeleton of a tile as a graph, of which the tile keeps the links in its window."""

    pixels: np.ndarray
    """Each node's row and column in the tile."""
    points: np.ndarray
    """Each node's smoothed x and y in the image."""
    radii: np.ndarray
    links: np.ndarray
    """(2, n) nodes. A dot is linked to itself."""

    def lines(self, chosen: np.ndarray | None = None) -> np.ndarray:
        """Lines between ends and forks, through the `chosen` links. Their z is their width."""
        links = self.links if chosen is None else self.links[:, chosen]
        if not links.size:
            return np.empty(0, object)
        nodes, chains = _walk(links, len(self.points))
        widths = 2 * np.bincount(chains, self.radii[nodes]) / np.bincount(chains) - 0.5
        vertices = np.column_stack([self.points[nodes], widths[chains]])
        lines = shapely.linestrings(vertices, indices=chains)
        return shapely.simplify(lines, _TOLERANCE, preserve_topology=False)


def find_centrelines(mask: np.ndarray, tile: Tile, *, to_tips: bool) -> Centrelines:
    """Thinning stops short of a line's tips by half its width; `to_tips` makes that up."""
    spine = skeleton(mask)
    pixels = np.column_stack(np.divmod(np.flatnonzero(spine), spine.shape[1]))
    radii = depth(mask)[*pixels.T]
    links = _without_spurs(_neighbours(pixels, spine.shape), radii)
    points = pixels + np.array([span.start + 0.5 for span in tile.reach])
    points = _smooth(points[:, ::-1], links, radii)
    if to_tips:
        _lengthen(points, links, radii)
    first = pixels[links[0]]
    starts, stops = np.array([(span.start, span.stop) for span in tile.core]).T
    return Centrelines(
        pixels, points, radii, links[:, ((first >= starts) & (first < stops)).all(1)]
    )


def join_lines(lines: np.ndarray) -> np.ndarray:
    """Join lines wherever exactly two of them meet, as they do at a seam."""
    dots = shapely.length(lines) == 0
    merged = shapely.line_merge(shapely.multilinestrings(lines[~dots]))
    return np.concatenate([shapely.get_parts(merged), lines[dots]])


def _neighbours(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Links between touching pixels, but no diagonal where two straight steps lead the same way."""
    nodes = np.full((shape[0] + 1, shape[1] + 1), -1, np.int32)
    rows, columns = pixels.T
    nodes[rows, columns] = np.arange(len(pixels))
    left, right = nodes[rows, columns - 1], nodes[rows, columns + 1]
    below = nodes[rows + 1, columns]
    slants = [
        np.where((side < 0) & (below < 0), nodes[rows + 1, columns + step], -1)
        for side, step in ((left, -1), (right, 1))
    ]
    targets = np.column_stack([right, below, *slants])
    return np.array([np.nonzero(targets >= 0)[0], targets[targets >= 0]])


def _without_spurs(links: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Drop branches that are only bumps on a line's side. What is left with no link is a dot."""
    degree = np.bincount(links.ravel(), minlength=len(radii))
    ends, _, chains = _chains(links, len(radii))
    chain, count = chains[ends[0]], chains.max(initial=-1) + 1
    free = np.bincount(chain, (degree[links] == 1).any(axis=0), count) > 0
    fork = np.bincount(chain, (radii[links] * (degree[links] > 2)).max(axis=0, initial=0), count)
    spur = free & (np.bincount(chain, minlength=count) <= 1.5 * fork)
    kept = links[:, ~spur[chain]]
    bare = np.bincount(kept.ravel(), minlength=len(radii)) == 0
    dots = np.flatnonzero(bare & ((degree == 0) | (degree > 2)))
    return np.concatenate([kept, [dots, dots]], axis=1)


def _smooth(points: np.ndarray, links: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Even out the staircase, which overstates length by up to 8%. Wide lines need more of it.

    Two tiles do the same sums for a node that they share, and so put it in the very same place.
    """
    degree = np.bincount(links.ravel(), minlength=len(points))
    inner = np.flatnonzero(degree == 2)
    others = links[::-1].ravel()[np.argsort(links.ravel(), kind="stable")]
    before, after = (others[np.cumsum(degree)[inner] - n] for n in (1, 2))
    places = points @ np.array([1, 1j])
    rounds = np.minimum(4 + radii[inner] ** 2, _MOST_SMOOTHING)
    for done in range(_MOST_SMOOTHING):
        going = rounds > done
        inner, before, after, rounds = inner[going], before[going], after[going], rounds[going]
        places[inner] = (places[before] + places[after] + 2 * places[inner]) / 4
    return np.column_stack([places.real, places.imag])


def _lengthen(points: np.ndarray, links: np.ndarray, radii: np.ndarray) -> None:
    """Move each free end most of the way to the last pixel: a real tip tapers before it."""
    free = np.bincount(links.ravel(), minlength=len(points))[links] == 1
    ends = links[free]
    heading = points[ends] - points[links[::-1][free]]
    heading /= np.linalg.norm(heading, axis=1, keepdims=True).clip(1e-6)
    points[ends] += heading * (radii[ends, None] - 1) * 2 / 3


def _chains(links: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut the graph into plain chains, by giving each link its own copy of any fork.

    Returns the links between copies, each copy's original node, and each copy's chain.
    """
    ends = links.copy()
    cut = (np.bincount(links.ravel(), minlength=count)[links] != 2) | (links[0] == links[1])
    ends[cut] = count + np.arange(np.count_nonzero(cut))
    originals = np.concatenate([np.arange(count), links[cut]])
    return ends, originals, group(ends, len(originals))


def _walk(links: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The nodes of every chain from end to end, and the number of the chain that each is in."""
    ends, originals, chains = _chains(links, count)
    # A loop is opened at its first link.
    names, first = np.unique(chains[ends[0]], return_index=True)
    loops = first[~np.isin(names, chains[count:])]
    originals = np.append(originals, originals[ends[0, loops]])
    opened = len(chains) + np.arange(len(loops))
    chains = np.append(chains, chains[ends[0, loops]])
    ends[0, loops] = opened
    # One search from a root that is tied to an end of each chain puts them all in order.
    starts = count + np.unique(chains[count:], return_index=True)[1]
    root = len(originals)
    tied = np.concatenate([ends, [np.full(len(starts), root), starts]], axis=1)
    graph = coo_array((np.ones(tied.shape[1], bool), tuple(tied)), shape=(root + 1, root + 1))
    order = breadth_first_order(graph, root, directed=False, return_predecessors=False)[1:]
    order = order[np.argsort(chains[order], kind="stable")]
    return originals[order], np.unique(chains[order], return_inverse=True)[1]
