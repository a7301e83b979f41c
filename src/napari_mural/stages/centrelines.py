"""The centrelines of a drawing, to a fraction of a pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from napari_mural.stages.resample import blur


@dataclass(frozen=True)
class Centrelines:
    points: np.ndarray
    """(n, 2) of x and y, one for each pixel of the skeleton."""
    normals: np.ndarray
    nearest: np.ndarray
    """For each pixel, the index of the nearest point."""
    distance: np.ndarray

    @classmethod
    def of(cls, skeleton: np.ndarray) -> "Centrelines":
        seeds = skeleton.astype(np.uint8)
        if not seeds.any():
            nowhere = np.full((1, 2), -1000, np.float32)
            far = np.full(seeds.shape, 1000, np.float32)
            return cls(nowhere, nowhere * 0, np.zeros(seeds.shape, np.int32), far)
        where = np.nonzero(seeds)
        grid = np.dstack([*np.indices(seeds.shape, np.float32)[::-1]])
        # The mean of the skeleton's pixels nearby lies on the smooth line that they step along.
        weight = blur(seeds.astype(np.float32), 1.1)
        points = blur(grid * seeds[..., None], 1.1)[where] / weight[where][:, None]
        dx, dy = cv2.Scharr(weight, -1, 1, 0), cv2.Scharr(weight, -1, 0, 1)
        angle = np.arctan2(blur(2 * dx * dy, 1.5)[where], blur(dx * dx - dy * dy, 1.5)[where]) / 2
        normals = np.stack([np.cos(angle), np.sin(angle)], 1)
        labels = cv2.distanceTransformWithLabels(
            1 - seeds, cv2.DIST_L2, 5, None, None, cv2.DIST_LABEL_PIXEL
        )[1]
        nearest = np.asarray(labels, np.int32) - 1
        offset, normal = grid - points.take(nearest, 0), normals.take(nearest, 0)
        across = offset[..., 0] * normal[..., 0] + offset[..., 1] * normal[..., 1]
        along = np.abs(offset[..., 0] * normal[..., 1] - offset[..., 1] * normal[..., 0])
        return cls(points, normals, nearest, np.sqrt(across**2 + (along - 0.75).clip(0) ** 2))

    def ink(self, width: float = 2.1) -> np.ndarray:
        """The strokes at an even width, in 0..1."""
        return ((width + 1) / 2 - self.distance).clip(0, 1)

    def beside(self, image: np.ndarray, offset: np.ndarray | float) -> np.ndarray:
        """The image at each point, moved by `offset` along its normal."""
        x, y = (self.points + self.normals * np.reshape(offset, (-1, 1))).round().astype(int).T
        return image[y.clip(0, len(image) - 1), x.clip(0, image.shape[1] - 1)]

    def spread(self, values: np.ndarray, sigma: float = 0) -> np.ndarray:
        """A map that holds the value of the nearest point, averaged along about `sigma` pixels."""
        field = values.astype(np.float32).take(self.nearest)
        if not sigma:
            return field
        near = (self.distance < 1).astype(np.float32) + 1e-4
        return self.spread(self.beside(blur(field * near, sigma) / blur(near, sigma), 0))
