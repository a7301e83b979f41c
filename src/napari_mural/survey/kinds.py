"""Tell cracks from losses by shape, looking only as far as a tile's halo."""

import cv2
import numpy as np

CRACK_WIDTH = 12
"""The widest crack by default, in working pixels."""
_SLENDER = 9
"""A crack is at least this many times as long as it is wide."""
_SURELY_LONG = 10
"""In crack widths: anything narrow that spans this much is a crack, whatever lies further on."""


def halo_for(crack_width: float) -> int:
    """The context that settles the kinds, and then the centrelines."""
    return round((_SURELY_LONG + 2) * crack_width) + 32


def find_cracks(damage: np.ndarray, crack_width: float) -> np.ndarray:
    """The narrow, long parts of a boolean mask, even where they run into a loss."""
    radius = (crack_width + 1) / 2
    # Flaking paint is a lace of narrow parts, so small gaps do not count.
    gap = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(crack_width / 6) + 1,) * 2)
    solid = cv2.morphologyEx(damage.view(np.uint8), cv2.MORPH_CLOSE, gap)
    # A loss is wherever a disc wider than any crack fits, with a margin for its ragged pixels.
    from_loss = depth(depth(solid) <= radius, edge=1)
    narrow = damage & (from_loss > radius + 1)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(narrow.view(np.uint8))
    span = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
    # The corners and points of a loss are narrow too, so a crack must reach well clear of one.
    shortest = np.full(len(stats), 1.5 * crack_width)
    shortest[labels[narrow & (from_loss < radius + 3)]] *= 2
    is_crack = (span**2 >= _SLENDER * stats[:, cv2.CC_STAT_AREA]) & (span >= shortest)
    is_crack |= span >= _SURELY_LONG * crack_width
    narrow[narrow] = is_crack[labels[narrow]]
    return narrow


def depth(mask: np.ndarray, edge: int = 0) -> np.ndarray:
    """The distance to the nearest unset pixel. Around the tile, pixels have the value `edge`."""
    padded = np.pad(mask.view(np.uint8), 1, constant_values=edge)
    return cv2.distanceTransform(padded, cv2.DIST_L2, cv2.DIST_MASK_5)[1:-1, 1:-1]
