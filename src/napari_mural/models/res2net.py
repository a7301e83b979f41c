"""MBRF's encoder."""

import torch
from torch import Tensor, nn

from napari_mural.models.layers import ConvNorm, Residual


class Res2NetBlock(nn.Module):
    """A bottleneck whose four groups of channels each see one convolution further than the last."""

    def __init__(self, width: int, group: int) -> None:
        super().__init__()
        self.reduce = ConvNorm(width, 4 * group, 1)
        self.steps = nn.ModuleList(ConvNorm(group, group) for _ in range(3))
        self.expand = ConvNorm(4 * group, width, 1, relu=False)
        # The block starts as the identity, and so leaves pretrained features as they are.
        nn.init.zeros_(self.expand.get_parameter("norm.weight"))

    def forward(self, x: Tensor) -> Tensor:
        first, *groups = self.reduce(x).chunk(4, 1)
        parts = [first]
        for index, (step, group) in enumerate(zip(self.steps, groups, strict=True)):
            parts.append(step(group + parts[-1] if index else group))
        return self.expand(torch.cat(parts, 1)).add_(x).relu_()


class Encoder(nn.Module):
    """Features at 1/2, 1/4, 1/8, 1/16 and 1/32 of the size.

    A stage is some basic blocks, then some Res2Net blocks. The basic ones have ResNet-18's shapes.
    """

    def __init__(self, stages: list[tuple[int, int, int, int]]) -> None:
        """Each stage is (channels, basic blocks, Res2Net blocks, channels of a Res2Net group)."""
        super().__init__()
        self.stem = ConvNorm(3, 64, 7, stride=2)
        self.widths = [64, *(stage[0] for stage in stages)]
        self.stages = nn.ModuleList()
        for level, (width, basic, res2net, group) in enumerate(stages):
            before = self.widths[level]
            blocks: list[nn.Module] = [] if level else [nn.MaxPool2d(3, 2, 1)]
            if basic:
                blocks.append(Residual(width, inputs=before, stride=2 if level else 1))
                blocks += [Residual(width) for _ in range(basic - 1)]
            else:
                blocks += [nn.AvgPool2d(2 if level else 1), ConvNorm(before, width, 1)]
            blocks += [Res2NetBlock(width, group) for _ in range(res2net)]
            self.stages.append(nn.Sequential(*blocks))

    def forward(self, image: Tensor) -> list[Tensor]:
        features = [self.stem(image)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features
