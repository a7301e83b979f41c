import torch
from torch import Tensor
from torch.nn import functional

_IMAGE = (1, 2, 3)


def ink_entropy(logits: Tensor, ink: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy that counts missed ink more than stray ink."""
    leaning = weights * (1 + 1.4 * ink)
    return functional.binary_cross_entropy_with_logits(logits.float(), ink, leaning)


def stroke_loss(logits: Tensor, ink: Tensor, weights: Tensor) -> Tensor:
    """One minus a soft F-score that forgives an error of one pixel, but not a gap.

    Cross-entropy alone fades a stroke whose exact place is in doubt, until it breaks.
    """
    drawn = logits.float().sigmoid()
    centre = (ink > 0.95) * (weights > 0)
    found = (_near(drawn) * centre).sum(_IMAGE)
    stray = (drawn * weights * (1 - _near(ink))).sum(_IMAGE) / 2
    # The constant keeps a nearly empty crop from outweighing the rest.
    slack = ink[0].numel() / 80
    return (1 - (2 * found + slack) / (centre.sum(_IMAGE) + found + stray + slack)).mean()


def _near(x: Tensor) -> Tensor:
    """The ink in 3 x 3 pixels, which reaches 1 on a stroke and is still high just beside it.

    A maximum would let a row of dots pass for a stroke.
    """
    x = functional.pad(x, (1, 1, 1, 1))
    x = x[..., :-2] + x[..., 1:-1] + x[..., 2:]
    return ((x[..., :-2, :] + x[..., 1:-1, :] + x[..., 2:, :]) / 4.5).clamp(max=1)


def structure_loss(logits: Tensor, mask: Tensor, weights: Tensor) -> Tensor:
    """Weighted IoU plus weighted cross-entropy: equation 6 of the damage paper."""
    logits = logits.float()
    entropy = functional.binary_cross_entropy_with_logits(logits, mask, weights, reduction="sum")
    chance = torch.sigmoid(logits) * weights
    both = (chance * mask).sum(_IMAGE)
    either = (chance + mask * weights).sum(_IMAGE) - both
    slack = mask[0].numel() / 150
    return entropy / (weights.sum() + 1) + (1 - (both + slack) / (either + slack)).mean()
