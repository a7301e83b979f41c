"""Polygons with holes around a mask's patches. Pixel (row, column) is centred on x, y + 0.5."""

import cv2
import numpy as np
import shapely

from napari_mural.metrics.sweep import Tile


def outline_pieces(mask: np.ndarray, tile: Tile) -> tuple[np.ndarray, np.ndarray]:
    """The polygons that lie wholly in a tile's window, and those that touch its edge.

    Outlines cross the middle of each pixel's side, as in marching squares. A tile's share runs
    from the centres of the pixels before its window, so neighbours meet exactly.
    """
    rows, columns = tile.core
    at_end = [int(span.stop == size) for span, size in zip(tile.core, mask.shape, strict=True)]
    part = mask[max(rows.start - 1, 0) : rows.stop, max(columns.start - 1, 0) : columns.stop]
    margins = [(int(span.start == 0), end) for span, end in zip(tile.core, at_end, strict=True)]
    part = np.pad(part, margins).view(np.uint8)
    if not part.any():
        return np.empty(0, object), np.empty(0, object)
    halves = np.empty((2 * part.shape[0] - 1, 2 * part.shape[1] - 1), np.uint8)
    halves[::2, ::2] = part
    halves[1::2, ::2] = pairs = part[1:] + part[:-1]
    halves[::2, 1::2] = part[:, 1:] | part[:, :-1]
    halves[1::2, 1::2] = pairs[:, 1:] + pairs[:, :-1] >= 2
    contours, hierarchy = cv2.findContours(halves, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)

    origin = np.array([tile.window[1].start, tile.window[0].start]) - 0.5
    ring_of_point = np.repeat(np.arange(len(contours)), [len(contour) for contour in contours])
    points = np.concatenate(contours)[:, 0] / 2 + origin
    rings = shapely.linearrings(points, indices=ring_of_point)
    parents = hierarchy[0, :, 3]
    shells = np.where(parents < 0, np.arange(len(rings)), parents)
    order = np.lexsort((parents >= 0, shells))
    polygons = shapely.polygons(
        rings[order], indices=np.unique(shells[order], return_inverse=True)[1]
    )
    bounds = shapely.bounds(polygons)
    cut = (bounds[:, :2] == origin) | (bounds[:, 2:] == origin + part.shape[::-1] - 1)
    return polygons[~cut.any(axis=1)], polygons[cut.any(axis=1)]


def join_outlines(tiles: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """One polygon for each 8-connected patch, from the top of the image down."""
    whole, cut = (np.concatenate(pieces) for pieces in zip(*tiles, strict=True))
    joined = shapely.get_parts(shapely.disjoint_subset_union_all(cut))
    polygons = np.concatenate([whole, joined[~shapely.is_empty(joined)]])
    left, top, right, bottom = shapely.bounds(polygons).T
    return polygons[np.lexsort((bottom, right, left, top))]


def pixel_counts(polygons: np.ndarray) -> np.ndarray:
    """Exact: cutting the corners costs an outline half a pixel, and gives it back for each hole."""
    return shapely.area(polygons) + (1 - shapely.get_num_interior_rings(polygons)) / 2


def inner_pixels(polygons: np.ndarray) -> np.ndarray:
    """The row and the column of a pixel in each polygon, well inside it where there is room."""
    inside = shapely.get_coordinates(shapely.point_on_surface(polygons))
    # One of the four pixels around any inner point is the polygon's own.
    around = np.floor(inside - 0.5)[:, None] + [(0, 0), (1, 0), (0, 1), (1, 1)]
    own = shapely.intersects(polygons[:, None], shapely.points(around + 0.5))
    return around[np.arange(len(polygons)), own.argmax(axis=1)].astype(int).T[::-1]
