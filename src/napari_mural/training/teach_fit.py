"""Fit one class's head: kernel logistic regression, with the network's map as a weak prior."""

import numpy as np
import torch
from torch import Tensor

from napari_mural.models.inference import one_thread
from napari_mural.models.likeness import likeness
from napari_mural.models.taught import COLOUR_CHANNELS, DEEP_CHANNELS, Head
from napari_mural.training.teach_examples import Examples

# How much each colour channel and each deep level counts in a distance, in standard deviations.
# They come from maximising Dice over dabs on the training walls.
_COLOUR = (0.3, 0.11, 0.28, 0.1, 0.07, 0.19, 0.19, 0.14, 0.14, 0.37, 0.15, 0.22, 0.31)
_LEVELS = (0.58, 0.4, 0.42)
_NOISE = (1, 0.5, 0.5, 1, 0.5, 0.5, 0.5, 0.3, 0.3, 0.3, 0.005, 0.005, 0.05)
"""The least spread of each colour channel, so that a plain or grey wall's noise is not blown up."""
_NARROW, _WIDE = 200.0, 100.0
"""The prior variance of the logit through each kernel."""
_CENTRES = 48
"""For each side's strokes, and for the wall around them."""
_EVIDENCE = 32.0
"""Neighbouring pixels say much the same, so each side counts as only so many observations."""
_ENOUGH = 400
"""With so many working pixels on both sides, the strokes outweigh the network."""


@one_thread()
def fit_head(examples: Examples, *, damage: bool) -> Head:
    """The network knows only `damage`. Any other class is absent until strokes say otherwise."""
    groups = (examples.no, examples.yes, examples.context)
    sizes = [len(group) for group in groups]
    rows = torch.from_numpy(np.concatenate(groups))
    gain, projection = _metric(rows, rows[-sizes[2] :], examples.widths)
    places = torch.cat(
        [rows[:, :COLOUR_CHANNELS] * gain, rows[:, COLOUR_CHANNELS:-1] @ projection], 1
    )
    origin = places.mean(0)
    places -= origin
    kinds = [_cluster(group) for group in places.split(sizes) if len(group)]
    centres = torch.cat(kinds)

    # Nyström's method: a plain ridge on these features is the kernel's own penalty.
    values, vectors = torch.linalg.eigh(_kernel(centres, centres).double())
    whiten = vectors / (values.clamp(min=0) + 1e-3 * _NARROW).sqrt()
    design = (_kernel(places, centres).double() @ whiten).float()

    trust = min(examples.painted / _ENOUGH, 1) ** 0.5
    prior = (1 - 0.6 * trust, 0) if damage else (0, trust - 3)
    side = torch.tensor([-1.0, 1, 0]).repeat_interleave(torch.tensor(sizes))
    target = torch.where(side != 0, (side + 1) / 2, rows[:, -1].sigmoid() * damage)
    # The prior counts for less where the wall is like a stroke. With no network to hold it back,
    # a class of the user's own must be more like its strokes before it spreads.
    unlike = 1 - _wide(places, torch.cat(kinds[:-1])).amax(1) ** (1 if damage else 2)
    say = (0.1 if damage else 0.5) + 3 * (1 - trust)
    weight = torch.where(side != 0, 1, say * unlike**2) * _EVIDENCE
    weight /= torch.tensor(sizes).repeat_interleave(torch.tensor(sizes))
    solution = _learn(design, side, target, weight, prior[0] * rows[:, -1] + prior[1], trust)
    votes = torch.outer(torch.tensor([_NARROW, _WIDE]), (whiten @ solution.double()).float())
    parts = (gain, projection, origin, centres, votes, torch.tensor(prior))
    return Head(*(np.array(part.numpy(), np.float32, order="C") for part in parts))


def _learn(
    design: Tensor, side: Tensor, target: Tensor, weight: Tensor, expected: Tensor, trust: float
) -> Tensor:
    """`side` is -1 or 1 for painted pixels, and 0 for the rest. `expected` is the prior's logit."""
    bias, solution = torch.zeros(len(side)), torch.zeros(design.shape[1])
    for step in range(7):
        solution = _solve(design, target, weight, expected + bias, solution)
        logit = design @ solution + expected
        if step < 2:
            # Strokes show both sides equally, while on the wall one is usually rare.
            share = logit[side == 0].sigmoid().mean().clamp(0.01, 0.99)
            bias = side.abs() * share.logit() * -1.3 * trust
            continue
        # Whatever the odds, a stroke should come out as it was painted, a stray pixel aside.
        wrong = logit * side < 0
        if wrong.sum() <= 0.005 * side.abs().sum():
            break
        bias = torch.where(wrong & (bias * side > 0), bias / 2, bias)
        weight = torch.where(wrong, 2 * weight, weight)
    return solution


def _metric(rows: Tensor, context: Tensor, widths: list[int]) -> tuple[Tensor, Tensor]:
    """Gains for the colour channels, and the deep features' principal components."""
    colour, *levels, _ = context.split([COLOUR_CHANNELS, *widths, 1], 1)
    gain = torch.tensor(_COLOUR) / colour.std(0, correction=0).hypot(torch.tensor(_NOISE))
    scales = []
    for level, share in zip(levels, _LEVELS, strict=True):
        spread = level.var(0, correction=0)
        softened = spread + 0.3 * spread.mean() + 1e-4
        scales.append(share * (softened * (spread / softened).sum().clamp(min=1)).rsqrt())
    scale = torch.cat(scales)
    deep = rows[:, COLOUR_CHANNELS:-1] * scale
    deep -= deep.mean(0)
    components = torch.linalg.eigh((deep.T @ deep).double())[1][:, -DEEP_CHANNELS:]
    return gain, scale[:, None] * components.float()


def _cluster(places: Tensor) -> Tensor:
    """K-means from far-flung seeds, so that one small, unusual stroke has a centre of its own."""
    chosen, nearest = [0], torch.full((len(places),), torch.inf)
    while len(chosen) < min(_CENTRES, len(places)):
        nearest = nearest.minimum((places - places[chosen[-1]]).square().sum(1))
        chosen.append(int(nearest.argmax()))
    centres = places[chosen]
    for _ in range(3):
        members = torch.eye(len(centres))[torch.cdist(places, centres).argmin(1)]
        centres = (members.T @ places + 0.01 * centres) / (members.sum(0)[:, None] + 0.01)
    return centres


def _wide(places: Tensor, centres: Tensor) -> Tensor:
    return torch.from_numpy(likeness(places.numpy(), centres.numpy()))


def _kernel(places: Tensor, centres: Tensor) -> Tensor:
    wide = _wide(places, centres)
    return _WIDE * wide + _NARROW * wide.square().square()


def _solve(design: Tensor, target: Tensor, weight: Tensor, offset: Tensor, start: Tensor) -> Tensor:
    """Newton's method on the weighted cross-entropy, with a unit ridge."""

    def cost(solution: Tensor) -> float:
        logit = design @ solution + offset
        losses = torch.nn.functional.softplus(logit) - target * logit
        return float(weight @ losses + solution @ solution / 2)

    solution, ridge = start, torch.eye(len(start))
    for _ in range(12):
        chance = (design @ solution + offset).sigmoid()
        slope = design.T @ (weight * (chance - target)) + solution
        curve = (design.T * (weight * chance * (1 - chance) + 1e-12)) @ design + ridge
        step = torch.linalg.solve(curve, slope)
        if slope @ step < 1e-3:
            break
        solution = min((solution - step / 2**halved for halved in range(6)), key=cost)
    return solution
