"""Skeletons, and their pixel-to-pixel matching for the F-score."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from skimage.morphology import skeletonize

TOLERANCE = 3
HALO = 32
"""Context within which thinning settles, for strokes up to about this wide."""

_NEAR = np.array(
    sorted(
        (
            (down, across)
            for down in range(-TOLERANCE, TOLERANCE + 1)
            for across in range(-TOLERANCE, TOLERANCE + 1)
            if down**2 + across**2 <= TOLERANCE**2
        ),
        key=lambda step: np.hypot(*step),
    )
)


def skeleton(ink: np.ndarray) -> np.ndarray:
    return skeletonize(ink) if ink.any() else ink


def match(drawn: np.ndarray, true: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which pixels of each skeleton have a partner in a maximum one-to-one matching."""
    if not (drawn.any() and true.any()):
        return np.zeros_like(drawn), np.zeros_like(true)
    width = drawn.shape[1] + 2 * TOLERANCE
    ours, theirs = (np.flatnonzero(np.pad(mask, TOLERANCE)) for mask in (drawn, true))
    nodes = np.zeros((drawn.shape[0] + 2 * TOLERANCE) * width, np.int32)
    nodes[theirs] = len(ours) + np.arange(len(theirs))
    near = nodes[ours[:, None] + _NEAR @ (width, 1)]
    # As a flow from a source through our pixels and theirs to a sink. SciPy's own bipartite
    # matching can take minutes on the long, thin graphs that strokes make.
    sink = len(ours) + len(theirs)
    source = sink + 1
    degrees = [np.count_nonzero(near, axis=1), np.ones(len(theirs), int), [0, len(ours)]]
    targets = np.concatenate([near[near > 0], np.full(len(theirs), sink), np.arange(len(ours))])
    graph = csr_array(
        (np.ones(len(targets), np.int32), targets, np.cumsum(np.concatenate([[0], *degrees]))),
        shape=(source + 1, source + 1),
    )
    flow = maximum_flow(graph, source, sink).flow
    used = flow[[source, sink]].toarray().any(axis=0)
    found, met = np.zeros_like(drawn), np.zeros_like(true)
    found[drawn], met[true] = used[: len(ours)], used[len(ours) : sink]
    return found, met
