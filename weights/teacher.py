"""Label the unlabelled murals with a teacher too large to ship, for MBRF to learn from.

    python weights/teacher.py MURALS INTACT FOLDER

The teacher is DINOv2, frozen, under a small decoder that is fitted to labels/. It writes
FOLDER/photos and FOLDER/targets, and leaves out the walls that are set aside for scoring.
It needs the `teacher` extra, and downloads facebook/dinov2-small.
"""

import argparse
import csv
from functools import cache, partial
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import nn
from torch.nn import functional
from transformers import Dinov2Model

import napari_mural as nm
from napari_mural.io.threads import for_each, silent, thread_pool
from napari_mural.models.inference import normalise
from napari_mural.models.layers import ConvNorm, Residual, enlarge
from napari_mural.pixels import windows
from napari_mural.stages.damage import DetectDamage
from napari_mural.stages.resample import resize, to_working
from napari_mural.tiling import Operation, Tiled
from napari_mural.training import camera, folders
from napari_mural.training.chance import log_uniform, pick
from napari_mural.training.damage import DamageLesson
from napari_mural.training.damage_examples import as_example
from napari_mural.training.lesson import Lesson, Schedule
from napari_mural.training.loop import train
from napari_mural.training.real_damage import cut
from napari_mural.training.settings import DamageSettings
from napari_mural.training.sources import Sources

LABELS = Path(__file__).parents[1] / "labels"
CELL = 16
"""Pixels a token. DINOv2's own patch has 14, so it sees the picture a little reduced."""
BLOCKS = (4, 7, 10, 12)


@cache
def dino():
    return Dinov2Model.from_pretrained("facebook/dinov2-small").eval().bfloat16()


@torch.inference_mode()
def tokens_of(photo):
    rows, columns = (size // CELL for size in photo.shape[:2])
    colour = torch.from_numpy(resize(photo, 14 * rows, 14 * columns)) / 255
    colour = (colour - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    states = dino()(colour.permute(2, 0, 1)[None].bfloat16(), output_hidden_states=True)
    chosen = [functional.layer_norm(states.hidden_states[n][0, 1:], (384,)) for n in BLOCKS]
    return torch.cat(chosen, 1).reshape(rows, columns, -1).half().numpy()


class Decoder(nn.Module):
    """The tokens say what is damaged, and a few convolutions on the photograph say just where."""

    def __init__(self):
        super().__init__()
        self.meaning = nn.Sequential(
            nn.Dropout2d(0.2),
            ConvNorm(384 * len(BLOCKS), 96, 1),
            Residual(96),
            nn.Conv2d(96, 96, 1),
        )
        self.fine = nn.Sequential(ConvNorm(3, 16, 4, stride=2), ConvNorm(16, 16))
        self.middle = nn.Sequential(ConvNorm(16, 48, stride=2), Residual(48))
        self.joined = nn.Sequential(ConvNorm(48, 48), Residual(48), ConvNorm(48, 16, 1))
        self.head = nn.Sequential(ConvNorm(16, 16), nn.Conv2d(16, 4, 1), nn.PixelShuffle(2))

    def forward(self, photos, tokens):
        gain, shift = enlarge(self.meaning(tokens.permute(0, 3, 1, 2).float()), 4).chunk(2, 1)
        fine = self.fine(normalise(photos))
        return self.head(enlarge(self.joined(self.middle(fine) * (1 + gain) + shift)) + fine)


class TeacherLesson(Lesson):
    task = "teacher"

    def __init__(self, settings):
        nn.Module.__init__(self)
        self.network = Decoder()
        self.schedule = Schedule(3000, batch=10, side=192, rate=3e-3, decay=0.05)
        sources = Sources(settings)
        pairs = 5 * [(crop.photo, crop.mask) for crop in sources.crops]
        pairs += [(photo, np.zeros(photo.shape[:2], np.uint8)) for photo in sources.intact[::3]]
        # DINOv2 costs far more than the decoder, so it sees each view once.
        with thread_pool() as pool:
            self.views = list(pool.map(self._view, range(len(pairs)), pairs))

    @staticmethod
    def _view(seed, pair):
        rng, side = np.random.default_rng(seed), 448 if len(pair[0]) > 300 else 256
        colour, damage, sure = cut(rng, *pair, side, log_uniform(rng, 0.7, 1.35))
        example = as_example(camera.retake(rng, colour), damage, sure)
        return *example, tokens_of(example[0])

    def example(self, rng):
        crops = [self._crop(rng) for _ in range(pick(rng, [1, 3]))]
        return max(crops, key=lambda crop: min(crop[1].mean(), 50))

    def _crop(self, rng):
        *planes, tokens = pick(rng, self.views)
        side = self.schedule.side // CELL
        y, x = rng.integers(len(tokens) - side + 1, size=2)
        window = np.s_[CELL * y : CELL * (y + side), CELL * x : CELL * (x + side)]
        return *(plane[window] for plane in planes), tokens[y : y + side, x : x + side]

    def losses(self, batch):
        yield DamageLesson.loss([self.network(batch[0], batch[3])], batch)


def chance_of(decoder, photo):
    """The mean over three views, each turned and zoomed differently."""

    @torch.inference_mode()
    @torch.autocast("cpu", torch.bfloat16)
    def tile(pixels):
        logits = decoder(torch.tensor(pixels)[None], torch.tensor(tokens_of(pixels))[None])
        return logits[0, 0].float().sigmoid().numpy()

    views = []
    for turns, scale in enumerate((1, 0.85, 1.4)):
        view = np.ascontiguousarray(np.rot90(to_working(photo, scale), turns))
        tiles = Tiled(view, (Operation(tile, 32, CELL),), np.dtype(np.float32), side=512)
        views.append(resize(np.rot90(tiles.to_numpy(), -turns), *photo.shape[:2]))
    return np.mean(views, 0).clip(0, 1)


def unlabelled(murals):
    with (LABELS / "index.csv").open(encoding="utf-8") as file:
        scored = [row for row in csv.DictReader(file) if row["split"] == "score"]
    aside = tuple(name for row in scored for name in (row["source"], row["wall"] + "_"))
    paths = folders.pictures_in(murals)
    paths = [path for path in paths if not path.relative_to(murals).as_posix().startswith(aside)]
    # The tomb murals' crops overlap, and would outnumber everything else.
    return [path for n, path in enumerate(paths) if path.parent.name != "tomb-crops" or n % 5 == 0]


def label(decoder, folder, path):
    photo = folders.read_photo(path)
    photo = to_working(photo, DetectDamage().plan(photo).record.scale)
    chance = chance_of(decoder, photo)
    mask = np.select([chance > 0.58, chance > 0.38], [255, folders.UNSURE]).astype(np.uint8)
    # Training picks among pictures evenly, so a wall counts by its area once it is cut up.
    for number, window in enumerate(windows(mask.shape, 512)):
        window = tuple(slice(max(span.stop - 512, 0), span.stop) for span in window)
        name = f"{path.parent.name}-{path.stem}-{number}.png"
        nm.imwrite(folder / "photos" / name, photo[window], overwrite=True)
        nm.imwrite(folder / "targets" / name, mask[window], overwrite=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("murals", "intact", "folder"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    torch.set_num_threads(1)  # Pictures run side by side instead.
    dino()
    settings = DamageSettings(murals=options.murals, labels=LABELS, intact=options.intact)
    decoder = Decoder().eval()
    decoder.load_state_dict(
        safetensors.torch.load_file(train(TeacherLesson, settings, options.folder))
    )
    dice = [
        nm.metrics.score_damage(chance_of(decoder, crop.photo), crop.mask).dice
        for crop in folders.labelled_crops(LABELS, options.murals, "score")
        if (crop.mask > folders.UNSURE).any()
    ]
    print(f"Mean Dice on the walls set aside: {np.mean(dice):.3f}", flush=True)
    for name in ("photos", "targets"):
        (options.folder / name).mkdir(exist_ok=True)
    for_each(partial(label, decoder, options.folder), unlabelled(options.murals), silent)


if __name__ == "__main__":
    main()
