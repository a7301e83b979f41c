"""Choose the working scale from a sample of the image."""

from napari_mural.pixels import Pixels

SCALES = (1, 1.5, 2, 3, 4, 6, 8)


def choose_scale(pixels: Pixels) -> float:
    return 1
