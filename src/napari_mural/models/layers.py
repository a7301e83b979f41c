"""Building blocks that the networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval


class ConvNorm(nn.Module):
    """Convolution, batch norm and ReLU. The norm folds away, so no tile has its own statistics."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        size: int = 3,
        *,
        stride: int = 1,
        dilation: int = 1,
        relu: bool = True,
    ) -> None:
        super().__init__()
        padding = dilation * (size - 1) // 2
        self.conv = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs)
        self.relu = relu

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm(self.conv(x))
        return x.relu_() if self.relu else x


class Residual(nn.Module):
    """ResNet's basic block."""

    def __init__(self, width: int, *, inputs: int | None = None, stride: int = 1) -> None:
        super().__init__()
        inputs = inputs or width
        self.first = ConvNorm(inputs, width, stride=stride)
        self.second = ConvNorm(width, width, relu=False)
        same = inputs == width and stride == 1
        self.skip = nn.Identity() if same else ConvNorm(inputs, width, 1, stride=stride, relu=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x)).add_(self.skip(x)).relu_()


def fold_norms(network: nn.Module) -> None:
    """Merge each norm into its convolution. The network can no longer be trained."""
    for block in network.eval().modules():
        if isinstance(block, ConvNorm) and isinstance(block.norm, nn.BatchNorm2d):
            block.conv, block.norm = fuse_conv_bn_eval(block.conv, block.norm), nn.Identity()


def enlarge(x: Tensor, factor: int = 2) -> Tensor:
    return functional.interpolate(x, scale_factor=factor, mode="bilinear")


def shuffle(x: Tensor, factor: int) -> Tensor:
    """PixelShuffle, written so that the result and its gradient both stay channels-last."""
    batch, _, height, width = x.shape
    squares = x.permute(0, 2, 3, 1).reshape(batch, height, width, -1, factor, factor)
    pixels = squares.permute(0, 1, 4, 2, 5, 3).reshape(batch, height * factor, width * factor, -1)
    return pixels.permute(0, 3, 1, 2)


def smish(x: Tensor) -> Tensor:
    """x * tanh(log(1 + sigmoid(x))), through tanh(log(u)) = 1 - 2 / (u * u + 1)."""
    u = torch.sigmoid(x) + 1
    return x * (1 - 2 / (u * u + 1))
