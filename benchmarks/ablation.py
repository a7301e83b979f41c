"""The damage paper's ablation, and a plain U-Net, each trained on one short budget.

    python benchmarks/ablation.py MURALS RESNET18 RUNS [--intact FOLDER] [--steps 600]

MURALS holds the sources in labels/index.csv. MBRF's encoder starts from RESNET18, as in
weights/train.sh, and the U-Net from scratch. A stopped comparison goes on from RUNS.
"""

import argparse
from functools import partial
from itertools import pairwise
from pathlib import Path

import safetensors.torch
import torch
from damage import LABELS, SCORES, damaged_crops, report
from tables import head
from torch import nn

from napari_mural.models import networks
from napari_mural.models.inference import normalise
from napari_mural.models.layers import ConvNorm, enlarge
from napari_mural.tiling import Operation
from napari_mural.training.damage import DamageLesson
from napari_mural.training.loop import train
from napari_mural.training.settings import DamageSettings


class Deepest(ConvNorm):
    """In place of the global decoder: the encoder's last features alone."""

    def forward(self, features):
        return super().forward(features[-1])


class Nothing(nn.Module):
    def forward(self, x):
        return torch.zeros_like(x)


def mbrf(decoder=False, cascade=None):
    """`cascade` is None, "RA" for the reverse attention branch alone, or "BGF" for both."""
    network = networks.build("damage", "default")
    if not decoder:
        network.decoder = Deepest(network.encoder.widths[-1], network.global_map.in_channels, 1)
    if not cascade:
        network.cascade = nn.ModuleList()
    for module in network.cascade if cascade == "RA" else ():
        module.field, module.region = nn.Identity(), Nothing()
    return network


class UNet(nn.Module):
    def __init__(self, widths=(16, 32, 64, 128, 256)):
        super().__init__()

        def double(inputs, width):
            return nn.Sequential(ConvNorm(inputs, width), ConvNorm(width, width))

        self.down = nn.ModuleList(map(double, (3, *widths), widths))
        self.up = nn.ModuleList(double(a + b, a) for a, b in pairwise(widths))
        self.head = nn.Conv2d(widths[0], 1, 1)

    def forward(self, x, every=False):
        skips = []
        for block in self.down:
            skips.append(x := block(torch.max_pool2d(x, 2) if skips else x))
        for block, skip in zip(self.up[::-1], skips[-2::-1], strict=True):
            x = block(torch.cat([enlarge(x), skip], 1))
        return [self.head(x)]


NETWORKS = {
    "Baseline": mbrf,
    "+GD": partial(mbrf, decoder=True),
    "+RA": partial(mbrf, cascade="RA"),
    "+BGF": partial(mbrf, cascade="BGF"),
    "All": partial(mbrf, decoder=True, cascade="BGF"),
    "U-Net": UNet,
}


def trained(make, settings, folder):
    class Variant(DamageLesson):
        def __init__(self, settings):
            super().__init__(settings)
            pretrained, self.network = self.network.encoder, make()
            if hasattr(self.network, "encoder"):
                self.network.encoder = pretrained

    network = make()
    network.load_state_dict(safetensors.torch.load_file(train(Variant, settings, folder)))
    return network.eval()


@torch.inference_mode()
def chance(network, photo):
    return network(normalise(torch.tensor(photo)[None]))[0][0, 0].sigmoid().numpy()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("murals", type=Path)
    parser.add_argument("resnet18", type=Path)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--intact", type=Path)
    parser.add_argument("--steps", type=int, default=600)
    options = parser.parse_args()
    settings = DamageSettings(
        murals=options.murals,
        labels=LABELS,
        intact=options.intact,
        backbone=options.resnet18,
        steps=options.steps,
        side=160,
    )
    crops = damaged_crops(options.murals)
    head("Network", "Number", *SCORES)
    for name, make in NETWORKS.items():
        detect = Operation(partial(chance, trained(make, settings, options.runs / name)), stride=32)
        report(name, [(detect(crop.photo), crop.mask) for crop in crops])


if __name__ == "__main__":
    main()
