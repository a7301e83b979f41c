"""Paint a synthetic mural over the skeleton of a drawing."""

from dataclasses import dataclass

import cv2
import numpy as np
from skimage.morphology import skeletonize

from napari_mural.stages.centrelines import Centrelines
from napari_mural.stages.resample import blur
from napari_mural.training.chance import Rng, floats, log_uniform, mix, noise, pick
from napari_mural.training.materials import Materials
from napari_mural.training.skeletons import nearest_component, stroke_numbers

_INKS = floats(
    [[25, 22, 20], [25, 22, 20], [45, 40, 42], [70, 42, 30], [150, 55, 40], [238, 232, 220]]
)


@dataclass(frozen=True)
class Painting:
    colour: np.ndarray
    """Float RGB, fresh from the brush."""
    lines: Centrelines
    """Every stroke and colour boundary, whether or not it can be seen."""
    reach: np.ndarray
    """For each point of the lines, how far aside the ground begins."""

    def contrast(self, fresh: np.ndarray, aged: np.ndarray) -> np.ndarray:
        """How much of the nearest line's `fresh` contrast is left in `aged`, in grey levels."""
        meant, found = self._steps(fresh), self._steps(aged)
        size = np.linalg.norm(meant, axis=2)
        kept = np.minimum((meant * found).sum(2) / (size + 1e-3), size) / np.sqrt(3)
        return self.lines.spread(kept[size.argmax(0), np.arange(size.shape[1])], 3)

    def _steps(self, image: np.ndarray) -> np.ndarray:
        left, centre, right = (self.lines.beside(image, sign * self.reach) for sign in (-1, 0, 1))
        steps = np.stack([left - right, centre - (left + right) / 2])
        # JPEG, and the eye, keep less of a change in hue than of one in lightness.
        return (steps + steps @ floats([[0.3], [0.59], [0.11]])) / 2


def paint(rng: Rng, materials: Materials, side: int) -> Painting:
    # Seen close, strokes are broad and far apart.
    zoom = log_uniform(rng, 0.5, 2.4) if rng.random() < 0.85 else rng.uniform(2.2, 3.6)
    strokes = materials.strokes(rng, side, zoom)
    if rng.random() < 0.3:  # Much of a wall is empty ground
        strokes &= noise(rng, strokes.shape, side / 2) > rng.uniform(-0.6, 2)
    regions = _regions(rng, strokes)
    # Sparse colour is a tomb painter's wash; full colour is a cave's or a fresco's.
    coloured = pick(rng, [0, 0.15, 0.4, 0.8, 1, 1])
    pigments = materials.pigments(rng, int(rng.integers(3, 10)))
    pigments[0] = max(pigments[: pick(rng, [1, 3])], key=sum)
    count = regions.max() + 1
    choice = rng.integers(len(pigments), size=count) * (rng.random(count) < coloured)
    fill = choice.take(regions).astype(np.uint8)
    apart = cv2.distanceTransform((~strokes).astype(np.uint8), cv2.DIST_L2, 3)
    skeleton = skeletonize(strokes | (_boundaries(fill) & (apart > 1.5)))
    lines = Centrelines.of(skeleton)
    colour = blur(pigments.take(fill, 0), pick(rng, [0.5, 0.6, 0.7, 1.0]))
    colour = _shade(rng, colour, pigments, regions, apart)

    inked = rng.random() < 0.8 or coloured < 0.3
    radius = np.ones(strokes.shape, np.float32)
    if inked and skeleton.any():
        colour, radius = _ink(
            rng, colour, pigments, lines, skeleton, lines.beside(apart, 0) < 1.6, zoom
        )
    return Painting(colour, lines, lines.beside(radius, 0) + 1.5)


def _regions(rng: Rng, strokes: np.ndarray) -> np.ndarray:
    """Number the areas that the strokes enclose, across the small gaps that a free hand leaves."""
    apart = cv2.distanceTransform((~strokes).astype(np.uint8), cv2.DIST_L2, 3)
    inside = (apart > pick(rng, [1.0, 1.0, 1.5, 2.5])).astype(np.uint8)
    regions = nearest_component(inside)
    if rng.random() < 0.2:
        # A second tone in the middle of some areas, as on petals and ribbons.
        deep = blur(apart.clip(0, 30), 2) > rng.uniform(4.5, 9)
        core = cv2.morphologyEx(deep.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
        regions = 2 * regions + core * (rng.random(regions.max() + 1) < 0.5).take(regions)
    return regions


def _boundaries(fill: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(fill, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0


def _shade(
    rng: Rng, colour: np.ndarray, pigments: np.ndarray, regions: np.ndarray, apart: np.ndarray
) -> np.ndarray:
    """Modelling and loose washes. Their edges are soft, so a tracer leaves them out."""
    if rng.random() < 0.5:
        strength = rng.normal(0, 0.18, regions.max() + 1).astype(np.float32).take(regions)
        falloff = blur(np.exp(-apart / np.float32(rng.uniform(3, 10))), 1.5)
        colour = colour * (1 + blur(strength, 0.6) * falloff)[..., None]
    for _ in range(rng.integers(3)):
        field = noise(rng, regions.shape, log_uniform(rng, 20, 90), rng.uniform(0, 0.6))
        cover = ((field - rng.uniform(-0.5, 1)) * rng.uniform(0.4, 1.6)).clip(0, 1)
        colour = mix(colour, pick(rng, list(pigments)), cover * rng.uniform(0.1, 0.7))
    return colour


def _ink(
    rng: Rng,
    colour: np.ndarray,
    pigments: np.ndarray,
    lines: Centrelines,
    skeleton: np.ndarray,
    drawn: np.ndarray,
    zoom: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Brush the `drawn` points in. Gives the picture, and the radius of the nearest stroke."""
    shape = skeleton.shape
    stroke = stroke_numbers(skeleton)

    def along(size: float) -> np.ndarray:
        return lines.beside(noise(rng, shape, size), 0)

    def each() -> np.ndarray:
        return rng.standard_normal(stroke.max() + 1)[stroke]

    swell = rng.uniform(0, 0.35) * along(rng.uniform(8, 30)) + rng.uniform(0, 0.3) * each()
    radius = lines.spread(
        (zoom**0.8 * log_uniform(rng, 0.38, 1.5) * np.exp(swell)).clip(0.25, 4.5), 1.5
    )
    fade = rng.uniform(0, 0.5) * along(rng.uniform(10, 60)) + rng.uniform(0, 0.3) * each()
    strength = min(log_uniform(rng, 0.27, 2), 1.2) * np.exp(fade) * drawn
    strength *= each() > pick(rng, [-9, -9, -9, -1, 0])
    ragged = lines.distance + rng.uniform(0, 0.25) * radius * noise(rng, shape, rng.uniform(1.5, 4))
    soft = np.float32(pick(rng, [1, 1, 1.3, 2]))
    cover = ((radius - ragged) / soft + 0.5).clip(0, (2 * radius).clip(0, 1))
    cover *= lines.spread(strength.clip(0, 1), 1)
    if rng.random() < 0.5:  # A dry or worn brush
        wear = noise(rng, shape, log_uniform(rng, 1.2, 6), 0.7)
        cover *= (1 - rng.uniform(0.2, 0.7) * (wear + rng.uniform(-0.5, 0.7))).clip(0, 1)
    if rng.random() < 0.07:  # Incised, and lit from one side
        slope = cv2.Sobel(blur(cover, 0.8), -1, *pick(rng, [(0, 1), (1, 0)]))
        colour = colour * (1 + np.float32(rng.normal(0, 0.2)) * slope)[..., None]
    inks = [pick(rng, list(_INKS)) + rng.normal(0, 10, 3).astype(np.float32) for _ in range(2)]
    if rng.random() < 0.35:
        inks[rng.integers(2)] = pick(rng, list(pigments))
    ground = float(np.median(colour[::8, ::8, 1]))
    if abs(inks[0][1] - ground) < 45 and rng.random() < 0.85:
        inks[0] = inks[0] * np.float32(0.25) if ground > 70 else _INKS[-1] * np.float32(0.75)
    if rng.random() < 0.15:  # Each area is outlined in a deeper tone of its own colour
        inks[0] = blur(colour, 2) * np.float32(rng.uniform(0.3, 0.7))
    elif ground < 185 and rng.random() < 0.33:  # Highlights, and the outlines of haloes
        inks[0] = pick(rng, [_INKS[-1], _INKS[-1], floats([215, 170, 70]), floats([190, 70, 50])])
    second = lines.spread(along(60) + each() / 2 > pick(rng, [9, 9, 0.8, 0]), 1)
    return mix(mix(colour, inks[0], cover * (1 - second)), inks[1], cover * second), radius
