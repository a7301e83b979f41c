"""Train MBRF further, on its masks and at once on what DINOv2 sees in the same pictures.

    python weights/distil.py FOLDER SETTINGS

SETTINGS is JSON with the options of `napari-mural train damage`. A mask tells the encoder little
about a picture, and DINOv2's tokens tell it a great deal. It needs the `teacher` extra.
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import torch
from teacher import CELL, dino, tokens_of
from torch import nn

from napari_mural.io.threads import thread_pool
from napari_mural.io.workspace import draft_of
from napari_mural.models.inference import normalise, one_thread
from napari_mural.models.layers import enlarge
from napari_mural.models.mbrf import at_size_of
from napari_mural.stages.resample import resize
from napari_mural.training.chance import log_uniform, pick, placement
from napari_mural.training.damage import DamageLesson
from napari_mural.training.damage_examples import DamageExamples
from napari_mural.training.loop import train
from napari_mural.training.real_damage import cut_at
from napari_mural.training.settings import DamageSettings

HINTS = 96
"""The directions of a token that are kept."""
_WORTH = 25
"""The weight of the hints in the loss. At this, they pull on the encoder about as the masks do."""


def steady_directions(photos):
    """The mean token, and the directions in which tokens vary most, yet not with a turn."""

    def two_views(number, photo):
        turns = 1 + number % 3
        turned = np.rot90(tokens_of(np.ascontiguousarray(np.rot90(photo, turns))), -turns)
        return np.stack([tokens_of(photo), turned]).reshape(2, -1, turned.shape[2])[:, ::2]

    with thread_pool() as pool:
        views = np.hstack(list(pool.map(two_views, range(len(photos)), photos)), dtype=np.float32)
    mean = views.mean((0, 1))
    shared = (views[0] - mean).T @ (views[1] - mean) / views.shape[1]
    spread, directions = (part[..., -HINTS:] for part in np.linalg.eigh(shared + shared.T))
    # Half whitened, so that the weaker directions count too. The hints' mean variance is about 1.
    return mean, directions * spread**-0.25 / np.sqrt(np.sqrt(spread).mean() / 2)


def hints_for(photos, file):
    if not file.exists():
        dino()
        with one_thread(), thread_pool() as pool:
            mean, directions = steady_directions(photos[:: max(len(photos) // 100, 1)])
            mean, directions = torch.tensor(mean), torch.tensor(directions)
            hints = list(
                pool.map(lambda p: (torch.tensor(tokens_of(p)) - mean) @ directions, photos)
            )
        with draft_of(file) as draft, draft.open("wb") as stream:
            np.savez(stream, *(each.half().numpy() for each in hints))
    return without_place([each.astype(np.float32) for each in np.load(file).values()])


def without_place(hints):
    """Tokens also tell where in the picture they lie, which a crop of it cannot."""
    usual = np.mean([cv2.resize(each, (32, 32)) for each in hints], 0)
    return [each - cv2.resize(usual, each.shape[1::-1]) for each in hints]


@dataclass(frozen=True)
class HintedExamples:
    """A damage example, and for each cell its hints and whether they count."""

    plain: DamageExamples
    hinted: list[list[tuple[np.ndarray, np.ndarray, np.ndarray]]]

    def __call__(self, rng):
        cells = self.plain.side // CELL
        if rng.random() < 0.15:
            return *self.plain(rng), np.zeros((cells, cells, HINTS + 1), np.float16)
        pairs = pick(rng, self.hinted)
        crops = [self._crop(rng, *pick(rng, pairs)) for _ in range(pick(rng, [1, 1, 3]))]
        *crop, hints = max(crops, key=lambda crop: min(float(crop[1].mean()), 0.2))
        example = self.plain.varied(rng, *crop, harm=0.25)
        # DINOv2 did not see the damage that was added.
        counts = resize((example[1] / np.float32(255) - crop[1]).clip(0), cells, cells) < 0.02
        return *example, np.dstack([hints, counts]).astype(np.float16)

    def _crop(self, rng, photo, mask, hints):
        side = self.plain.side
        matrix = placement(rng, mask.shape, side, log_uniform(rng, 0.55, 1.35), rng.random() < 0.4)
        centres = np.dstack(np.meshgrid(*[np.arange(0.0, side, CELL)] * 2))
        places = cv2.transform(centres + (CELL - 1) / 2, cv2.invertAffineTransform(matrix))
        places = (places + 0.5) * np.divide(hints.shape[1::-1], mask.shape[::-1]) - 0.5
        hints = cv2.remap(
            hints, places.astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
        )
        return *cut_at(photo, mask, matrix, side), hints


class HintedLesson(DamageLesson):
    file: Path
    """Where the hints are kept."""

    def __init__(self, settings):
        super().__init__(settings)
        plain = self.example
        self.encoder_share = 2.5  # Its pretrained kernels are large, and the hints are steady.
        self.file.parent.mkdir(parents=True, exist_ok=True)
        pairs = [pair for each in plain.labelled for pair in each]
        hints = iter(hints_for([photo for photo, _ in pairs], self.file))
        hinted = [[(*pair, next(hints)) for pair in each] for each in plain.labelled]
        self.example = HintedExamples(replace(plain, labelled=[]), hinted)
        self.guess = nn.ModuleList(
            nn.Conv2d(width, HINTS, 1) for width in self.network.encoder.widths[:-3:-1]
        )
        for layer in self.guess:
            nn.init.zeros_(layer.weight)

    def groups(self):
        encoder, rest = super().groups()[0]
        return [[encoder, rest, {"params": list(self.guess.parameters())}]]

    def losses(self, batch):
        image = normalise(batch[0])
        encoded, _, maps = self.network.describe(image)
        guess = enlarge(self.guess[0](encoded[0])) + self.guess[1](encoded[1])
        hints, counts = batch[3].permute(0, 3, 1, 2).float().split(HINTS, 1)
        missed = ((guess - hints).square() * counts).mean()
        yield (
            self.loss([at_size_of(image, logits) for logits in maps[::-1]], batch) + _WORTH * missed
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("settings", type=DamageSettings.model_validate_json)
    options = parser.parse_args()
    HintedLesson.file = options.folder / "hints.npz"
    train(HintedLesson, options.settings, options.folder)


if __name__ == "__main__":
    main()
