"""A wall of any size, for timing. `python benchmarks/wall.py FILE HEIGHT WIDTH` writes one."""

import sys

import numpy as np

import napari_mural as nm
from napari_mural.training.sample import sample_mural


class Wall:
    """The sample mural, repeated."""

    dtype = np.dtype(np.uint8)

    def __init__(self, height, width):
        self.photo, self.shape = sample_mural().photo, (height, width, 3)

    def __getitem__(self, window):
        rows, columns = (
            np.arange(size)[span] for span, size in zip(window, self.shape[:2], strict=False)
        )
        return self.photo.take(rows, 0, mode="wrap").take(columns, 1, mode="wrap")


if __name__ == "__main__":
    nm.imwrite(sys.argv[1], Wall(int(sys.argv[2]), int(sys.argv[3])))
