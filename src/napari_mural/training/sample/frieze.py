"""The design of the sample mural."""

import numpy as np

from napari_mural.training.sample.brush import Brush

HEIGHT, WIDTH = 1000, 1600


def paint_frieze(brush: Brush) -> None:
    brush.fill(np.array([-9 - 9j, 1609 - 9j, 1609 + 1009j, -9 + 1009j]), (150, 75, 55), 0)
    turn = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    for x, size in ((190, 170), (800, 400), (1410, 170)):
        for k, colour in enumerate([(90, 150, 125), (225, 212, 185), (65, 95, 145)] * 2):
            radius = size * (1 - k / 7) * (0.87 + 0.13 * np.abs(np.sin(4 * turn)))
            brush.fill(x + 500j + radius * np.exp(1j * turn), colour)
