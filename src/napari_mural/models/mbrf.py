"""MBRF: a global decoder finds the damage, and a cascade of BGF modules sharpens its outline."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from napari_mural.models.layers import ConvNorm, Residual, enlarge
from napari_mural.models.res2net import Encoder

_SUREST = 3
"""The largest logit that a coarse map hands on, so that a finer one can still add a crack."""


class MultiResolutionFusion(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(ConvNorm(width, width // 2, dilation=d) for d in (1, 2, 3))
        self.merge = ConvNorm(3 * (width // 2), width, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.merge(torch.cat([branch(x) for branch in self.branches], 1))


class GlobalDecoder(nn.Module):
    """Residual convolution (RC) and MRF on the three deepest levels, then pooling fusion (PF)."""

    def __init__(self, inputs: list[int], width: int) -> None:
        super().__init__()
        self.levels = nn.ModuleList(
            nn.Sequential(ConvNorm(each, width, 1), Residual(width), MultiResolutionFusion(width))
            for each in inputs
        )
        self.a, self.b, self.c = (ConvNorm(width, width, 1) for _ in range(3))

    def forward(self, features: list[Tensor]) -> Tensor:
        f2, f3, f4 = (level(x) for level, x in zip(self.levels, features, strict=True))
        pooled = functional.avg_pool2d(f2, 2)
        # Unbounded, these products blow up on unfamiliar patterns.
        a = self.a(pooled + f3).tanh() * pooled  # Equation 1
        b = self.b(functional.avg_pool2d(f3, 2) + f4).tanh() * f4  # Equation 2
        return functional.avg_pool2d(a, 2) + self.c(b)


class GroupReceptiveField(nn.Module):
    """Equation 4: four groups of channels, each added to its neighbour and seeing further."""

    def __init__(self, width: int) -> None:
        super().__init__()
        group = width // 4
        self.enter = ConvNorm(width, width, 1)
        self.steps = nn.ModuleList(ConvNorm(group, group, dilation=d) for d in (1, 1, 2))
        self.merge = ConvNorm(width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        parts = list(self.enter(x).chunk(4, 1))
        for index, step in enumerate(self.steps):
            parts[index + 1] = step(parts[index + 1] + parts[index])
        return self.merge(torch.cat(parts, 1) + x)


class BilateralGuidedFusion(nn.Module):
    """Equations 3 and 5: one branch looks outside the damage found so far, and one inside it."""

    def __init__(self, inputs: int, above: int, width: int, factor: int, grouped: bool) -> None:
        super().__init__()
        self.lateral = ConvNorm(inputs, width, 1, relu=False)
        self.context = ConvNorm(above, width, 1, relu=False)
        self.boundary = ConvNorm(width, width, relu=False)
        self.field = GroupReceptiveField(width) if grouped else nn.Identity()
        self.region = ConvNorm(width, width, relu=False)
        self.correction = nn.Conv2d(width, factor**2, 1)
        self.factor = factor

    def forward(self, x: Tensor, above: Tensor, guide: Tensor) -> tuple[Tensor, Tensor]:
        """The fused features, and the corrected map at `factor` times their size."""
        context, guide = self.context(above), _SUREST * (guide / _SUREST).tanh()
        if context.shape[2:] != x.shape[2:]:
            context, guide = enlarge(context), enlarge(guide)
        x = self.lateral(x).add_(context).relu_()
        found = guide.sigmoid()
        x = self.boundary(x * (1 - found)).add_(self.region(self.field(x) * found)).add_(x).relu_()
        if self.factor == 1:
            return x, self.correction(x) + guide
        correction = functional.pixel_shuffle(self.correction(x), self.factor)
        return x, correction + enlarge(guide, self.factor)


class MBRF(nn.Module):
    """RGB in -1..1 to the logits of damage: the finest map, then with `every` each coarser one."""

    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "default": {
            "stages": [(64, 2, 0, 0), (128, 2, 1, 16), (256, 2, 1, 32), (256, 0, 2, 32)],
            "widths": [64, 64, 64, 32, 16],
            "grouped": 4,
        },
        "paper": {
            "stages": [(256, 0, 3, 26), (512, 0, 4, 52), (1024, 0, 6, 104), (2048, 0, 3, 208)],
            "widths": [64, 64, 64],
            "grouped": 3,
        },
    }

    def __init__(
        self, stages: list[tuple[int, int, int, int]], widths: list[int], grouped: int
    ) -> None:
        """`widths` has the channels of each BGF from 1/32 up; the first `grouped` have a GRF."""
        super().__init__()
        self.encoder = Encoder(stages)
        self.decoder = GlobalDecoder(self.encoder.widths[2:], widths[0])
        self.global_map = nn.Conv2d(widths[0], 1, 3, padding=1)
        self.cascade = nn.ModuleList(
            BilateralGuidedFusion(
                inputs=self.encoder.widths[4 - level],
                above=widths[max(level - 1, 0)],
                width=width,
                factor=2 if level == 4 else 1,
                grouped=level < grouped,
            )
            for level, width in enumerate(widths)
        )
        # These layers see past a training crop. With zeros there, the middle of a large wall
        # would be unlike anything that they were trained on.
        deep = self.encoder.stages[3], self.decoder, self.global_map, *self.cascade[:2]
        for layer in nn.ModuleList(deep).modules():
            if isinstance(layer, nn.Conv2d) and layer.kernel_size != (1, 1):
                layer.padding_mode = "replicate"

    def describe(self, image: Tensor) -> tuple[list[Tensor], list[Tensor], list[Tensor]]:
        """The encoder's features, the cascade's features and the maps, each coarsest first."""
        encoded = self.encoder(image)
        fused = [self.decoder(encoded[2:])]
        maps = [self.global_map(fused[0])]
        for module, features in zip(self.cascade, reversed(encoded), strict=False):
            features, logits = module(features, fused[-1], maps[-1])
            fused.append(features)
            maps.append(logits)
        return encoded[::-1], fused[1:], maps

    def forward(self, image: Tensor, every: bool = False) -> list[Tensor]:
        maps = self.describe(image)[2][::-1]
        return [at_size_of(image, logits) for logits in maps[: None if every else 1]]


def at_size_of(image: Tensor, logits: Tensor) -> Tensor:
    factor = image.shape[2] // logits.shape[2]
    return logits if factor == 1 else enlarge(logits, factor)
