"""The refiner's networks: a ResNet generator and a PatchGAN discriminator."""

from typing import Any, ClassVar

from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from napari_mural.models.layers import ConvNorm, Residual


class Generator(nn.Module):
    """A drawing in -1..1 to the logits of ink. Its residual blocks run at a quarter of the size."""

    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "default": {"width": 48, "blocks": 3, "shuffle": True},
        "paper": {"width": 256, "blocks": 9, "shuffle": False},
    }

    def __init__(self, width: int, blocks: int, shuffle: bool) -> None:
        super().__init__()
        down: list[nn.Module]
        up: list[nn.Module]
        if shuffle:
            down = [ConvNorm(1, width, 8, stride=4)]
            up = [nn.Conv2d(width, 16, 3, padding=1), nn.PixelShuffle(4)]
        else:
            half, quarter = width // 2, width // 4
            down = [
                ConvNorm(1, quarter, 7),
                ConvNorm(quarter, half, stride=2),
                ConvNorm(half, width, stride=2),
            ]
            up = [
                *(ConvNorm(width, half * 4, 1), nn.PixelShuffle(2), ConvNorm(half, half)),
                *(ConvNorm(half, quarter * 4, 1), nn.PixelShuffle(2)),
                nn.Conv2d(quarter, 1, 7, padding=3),
            ]
        self.body = nn.Sequential(*down, *(Residual(width) for _ in range(blocks)), *up)

    def forward(self, drawing: Tensor, every: bool = False) -> list[Tensor]:
        # The body sees ink on a ground of zeros, so that padding is blank paper. It learns a
        # correction to the drawing that it was given.
        ink = (127 / 128 - drawing) / 2
        return [self.body(ink).add_(ink, alpha=8).sub_(4)]


class PatchGAN(nn.Sequential):
    """Scores each patch of an ink map as real or generated. `depth` 3 sees 70 x 70 pixels."""

    def __init__(self, channels: int, width: int, depth: int) -> None:
        layers: list[nn.Module] = []
        for level in range(depth + 1):
            conv = nn.Conv2d(channels, width << level, 4, 2 if level < depth else 1, 1)
            layers += [spectral_norm(conv), nn.LeakyReLU(0.2)]
            channels = width << level
        super().__init__(*layers, nn.Conv2d(channels, 1, 4, padding=1))
