"""The centuries that pass over the sample mural, and the lamp that lights it."""

import cv2
import numpy as np

from napari_mural.stages.resample import blur
from napari_mural.training.chance import Rng, mix, noise
from napari_mural.training.sample.brush import points

_INK, _LIME, _MUD, _DUST, _SOOT = np.array(
    [[48, 32, 28], [208, 190, 162], [178, 152, 122], [184, 160, 130], [58, 46, 38]], np.float32
)
# Centre, half width and half height. They are placed by hand to spare the rosette's heart.
_LOSSES = (
    (60 + 975j, 230, 115),
    (1560 + 50j, 150, 95),
    (1040 + 715j, 55, 70),
    (420 + 120j, 65, 36),
    (1290 + 1000j, 100, 45),
    (-5 + 420j, 40, 65),
)
_CRACKS = (
    (440 - 10j, 170 + 930j),
    (1500 + 60j, 1050 + 700j),
    (1050 + 700j, 960 + 1010j),
    (1610 + 640j, 1330 + 560j),
    (900 - 10j, 980 + 300j),
)


def _cracks(rng: Rng, shape: tuple[int, ...]) -> np.ndarray:
    """How much of each pixel is cut by cracks, which thin as they branch."""
    canvas = np.zeros((2 * shape[0], 2 * shape[1]), np.uint8)
    cracks = [(start, end - start, 3.6) for start, end in _CRACKS]
    while cracks:
        start, reach, width = cracks.pop()
        count = int(abs(reach) / 4) + 2
        turn = np.cumsum(rng.normal(0, 0.13, count))
        turn -= np.convolve(turn, np.ones(41) / 41)[20:-20]
        steps = np.exp(1j * (turn + rng.normal(0, 0.5, count)))
        path = start + reach * np.cumsum(steps) / steps.sum()
        ends = points(path, 2)[0]
        widths = width * np.linspace(1.1, 0.5, count) * np.exp(rng.normal(0, 0.3, count))
        for a, b, thickness in zip(ends, ends[1:], widths, strict=False):
            cv2.line(canvas, a, b, (255,), max(round(thickness), 1))
        for fork in rng.choice(path, count // 40 + (width > 3)):
            veer = np.exp(1j * rng.choice([-1, 1]) * rng.uniform(0.5, 1.1))
            cracks.append((fork, reach * veer * rng.uniform(0.12, 0.35), 0.65 * width))
    return cv2.resize(canvas, shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)


def _shattered(rng: Rng, field: np.ndarray, size: float) -> np.ndarray:
    """A field made constant over small polygons, since paint breaks off in angular chips."""
    gaps = (rng.random(field.shape, np.float32) > size**-2).view(np.uint8)
    chips = cv2.distanceTransformWithLabels(gaps, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[1]
    return field[gaps == 0][chips - 1]


def _plaster(rng: Rng, shape: tuple[int, ...]) -> np.ndarray:
    """The relief of the mud under the paint, with its chopped straw."""
    straw = np.zeros(shape, np.uint8)
    for x, y, angle, length, shade in rng.random((5000, 5)):
        stalk = np.array([0, 4 + 20 * length**2]) * np.exp(7j * angle)
        stalk += complex(x * shape[1], y * shape[0])
        cv2.polylines(straw, points(stalk, 1), False, (255 * shade,), 1, cv2.LINE_AA)
    return noise(rng, shape, 14, 0.62) + straw / np.float32(170)


def wear(
    colour: np.ndarray, ink: np.ndarray, lines: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The photograph of the old wall, where its lines have ended up, and where it is damaged."""
    rng, shape = np.random.default_rng(4), ink.shape
    y, x = np.indices(shape, np.float32)
    # Fields are dear to make, so a flipped one stands in for a fresh one.
    broad, patchy = noise(rng, shape, 260, 0.45), noise(rng, shape, 70, 0.7)
    mottle, grain = noise(rng, shape, 11, 0.85), noise(rng, shape, 1.7)
    streaks = noise(rng, shape, 9, 0.7, stretch=14)

    # No hand draws a true circle, and no wall is flat.
    sway = 1.5 * noise(rng, shape, 110, 0.3)
    across, down = x + sway, y + sway[::-1, ::-1]
    # Colour strays a little from the drawing, and ink bleeds into the plaster's pores.
    colour, ink, drawn = (
        cv2.remap(
            layer,
            across + stray * mottle,
            down + stray * mottle[::-1],
            cv2.INTER_LINEAR,
            None,
            cv2.BORDER_REFLECT,
        )
        for layer, stray in ((colour, 0.45), (ink, 0.2), (lines, 0))
    )

    wall = blur(colour, 0.5) * (1 + 0.05 * patchy[::-1] + 0.04 * mottle[:, ::-1])[..., None]
    thin = 0.12 + 0.05 * broad + 0.055 * patchy + 0.02 * streaks + (y / 1900) ** 4
    wall = mix(wall, _INK, ink * (0.95 - 0.5 * thin + 0.09 * mottle).clip(0.4, 0.95))
    wall = mix(wall, _DUST, (thin.clip(0.07, 1) * (1.2 + 0.4 * mottle + 0.35 * grain)).clip(0, 0.7))

    # Rubbing takes the paint off the highest grains first.
    rubbed = (1.1 * mottle[::-1, ::-1] + 0.6 * grain + 9 * thin + 0.3 * streaks - 3).clip(0, 1.5)
    wall = mix(wall, _DUST, 0.2 * rubbed)

    # Paint flakes near cracks and losses. A loss bares the lime wash, and further in the mud.
    cut = blur(_cracks(rng, shape), 0.5)
    reach = np.min([np.hypot((x - at.real) / a, (y - at.imag) / b) for at, a, b in _LOSSES], 0)
    decay = 1 - reach + 0.17 * patchy + 0.1 * sway
    decay = _shattered(rng, decay + 0.02 * mottle, 5)
    swarm = (
        0.45 * noise(rng, shape, 90) + 1.1 * np.exp(decay.clip(None, 0) * 1.6) + 5 * blur(cut, 4)
    )
    flakes = _shattered(rng, noise(rng, shape, 9, 0.6) + swarm, 2.6) > 2.65
    lost, deep = (
        blur(cv2.medianBlur(mask.view(np.uint8), 3).astype(np.float32), 0.6)
        for mask in (flakes | (decay > 0), decay + 0.09 * patchy[::-1] > 0.2)
    )
    deep *= lost
    plaster = _plaster(rng, shape)
    ground = mix(_LIME, _MUD, deep) * (1 + 0.035 * plaster + 0.04 * patchy[:, ::-1])[..., None]
    wall = mix(mix(wall, ground, lost), _SOOT * 0.7, cut * (0.85 - 0.35 * deep))

    # Damp leaves a tide mark at its edge, and lamp soot gathers high up.
    damp = (broad[::-1] + 0.25 * patchy + 0.12 * streaks - 0.9).clip(0, None)
    tide = (damp * 9).clip(0, 1) * (0.35 + 0.65 * np.exp(-3 * damp))
    wall = mix(wall, wall * np.array([0.8, 0.7, 0.56], np.float32), 0.75 * tide)
    soot = 0.2 - y / 1800 + ((x - 750) / 1900) ** 2 + 0.06 * broad[:, ::-1] + 0.03 * streaks
    wall = mix(wall, _SOOT, soot.clip(0, 1) * (1 + 0.15 * mottle) * (1 - 0.6 * lost))

    # The light rakes from the upper left.
    relief = (0.12 + 0.5 * deep) * plaster + 0.06 * grain + 0.5 * patchy - 0.5 * lost - cut
    relief -= 3 * blur(deep, 1.2)
    light = 1 + 0.075 * cv2.filter2D(relief, -1, np.array([[-1.0, -1, 0], [-1, 0, 1], [0, 1, 1]]))
    shadow = deep * (1 - np.pad(blur(deep, 3), (3, 0), "edge")[:-3, :-3])
    light = light.clip(0.5, 1.25) * (1 - 0.25 * shadow) + 0.018 * grain[::-1]
    photo = (wall * light[..., None]).clip(0, 255).astype(np.uint8)
    return photo, drawn > 185, (lost > 0.5) | (cut > 0.3)
