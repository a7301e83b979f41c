"""MLineNet: an encoder and decoder with three heads, fused by Smish and PixelShuffle."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from napari_mural.models.layers import ConvNorm, Residual, enlarge, shuffle, smish


class Fusion(nn.Module):
    """Equations 3 to 5 of the paper, on heads whose channels are the pixels of a small square."""

    def __init__(self, channels: int, factor: int, growth: int) -> None:
        super().__init__()
        wide = channels * growth
        self.first = nn.Conv2d(channels, wide, 3, padding=1, groups=channels)
        self.second = nn.Conv2d(wide, wide, 3, padding=1, groups=wide)
        self.merge = nn.Conv2d(wide + channels, factor**2, 1)
        self.factor = factor

    def forward(self, heads: Tensor) -> Tensor:
        x = self.first(smish(heads))
        x = x + self.second(smish(x))
        return shuffle(self.merge(torch.cat([x, heads], 1)), self.factor)


class MLineNet(nn.Module):
    """RGB in -1..1 to the logits of ink: the fused map, then with `every` also H1, H2 and H3."""

    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "default": {"widths": (32, 64, 96), "depth": 2, "factor": 2, "growth": 1},
        "paper": {"widths": (16, 32, 48), "depth": 1, "factor": 1, "growth": 8},
    }

    def __init__(self, widths: tuple[int, int, int], depth: int, factor: int, growth: int) -> None:
        """The fusion runs at 1/`factor` of the size, on `growth` times the heads' channels."""
        super().__init__()
        fine, middle, coarse = widths
        self.fine = nn.Sequential(ConvNorm(3, fine, 4, stride=2), ConvNorm(fine, fine))
        self.middle = nn.Sequential(ConvNorm(fine, middle, stride=2), Residual(middle))
        self.coarse = nn.Sequential(
            ConvNorm(middle, coarse, stride=2), *(Residual(coarse) for _ in range(depth))
        )
        self.to_middle = ConvNorm(coarse, middle, 1, relu=False)
        self.up_middle = Residual(middle)
        self.to_fine = ConvNorm(middle, fine, 1, relu=False)
        self.up_fine = ConvNorm(fine, fine)
        self.h1 = nn.Conv2d(fine, 4, 3, padding=1)
        self.h2 = nn.Conv2d(middle, 16, 1)
        self.h3 = nn.Conv2d(coarse, 64, 1)
        self.fusion = Fusion(3 * factor**2, factor, growth)

    def forward(self, image: Tensor, every: bool = False) -> list[Tensor]:
        fine = self.fine(image)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = self.up_middle(enlarge(self.to_middle(coarse)).add_(middle).relu_())
        fine = self.up_fine(enlarge(self.to_fine(middle)).add_(fine).relu_())
        heads = [(self.h1(fine), 2), (self.h2(middle), 4), (self.h3(coarse), 8)]
        joined = torch.cat([shuffle(x, size // self.fusion.factor) for x, size in heads], 1)
        return [self.fusion(joined), *(shuffle(x, size) for x, size in heads if every)]
