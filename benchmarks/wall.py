"""A wall of any size, for timing. `wall.py FILE HEIGHT WIDTH [PHOTO]` writes one."""

import sys

import numpy as np

import napari_mural as nm
from napari_mural.training.sample import sample_mural


class Wall:
    """A photograph, or else the sample mural, repeated."""

    dtype = np.dtype(np.uint8)

    def __init__(self, height, width, photo=None):
        self.photo = np.asarray(nm.imread(photo)) if photo else sample_mural().photo
        self.shape = (height, width, 3)

    def __getitem__(self, window):
        rows, columns = (
            np.arange(size)[span] for span, size in zip(window, self.shape[:2], strict=False)
        )
        return self.photo.take(rows, 0, mode="wrap").take(columns, 1, mode="wrap")


if __name__ == "__main__":
    nm.imwrite(sys.argv[1], Wall(int(sys.argv[2]), int(sys.argv[3]), *sys.argv[4:]))
