"""How much a few dabs teach, on the model-labelled walls that were set aside.

    python benchmarks/teaching.py MURALS

MURALS holds the sources in labels/index.csv. The random forest needs the `bench` extra.
"""

import argparse
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
from damage import LABELS
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier
from tables import head, row

import napari_mural as nm
from napari_mural.stages.damage import DetectDamage
from napari_mural.training.folders import UNSURE, labelled_crops
from napari_mural.training.sample import sample_mural
from napari_mural.training.teach import Pupil


def dabs(mask, seed, intact=10, damage=10):
    """Dabs of 5 x 21 px, lying or standing, centred on random pixels of a class and cut to it."""
    strokes = np.zeros(mask.shape, np.uint8)
    for label, count, inside in ((1, intact, mask < UNSURE), (2, damage, mask > UNSURE)):
        rng, places = np.random.default_rng([*seed, label]), np.argwhere(inside)
        for _ in range(count):
            (y, x), (a, b) = rng.choice(places), rng.permutation([2, 10])
            dab = np.s_[max(y - a, 0) : y + a + 1, max(x - b, 0) : x + b + 1]
            strokes[dab][inside[dab]] = label
    return strokes


def untaught(photo, strokes, model):
    return nm.detect_damage(photo, model=model)


def taught(photo, strokes, model):
    return nm.detect_damage(photo, model=nm.teach_damage(photo, strokes, model=model))


def forest(photo, strokes, model):
    features = multiscale_basic_features(photo, sigma_min=1, sigma_max=16, channel_axis=-1)
    trees = RandomForestClassifier(100, random_state=0)
    trees.fit(features[strokes > 0], strokes[strokes > 0])
    chance = trees.predict_proba(features.reshape(strokes.size, -1))[:, 1]
    return chance.reshape(strokes.shape).astype(np.float32)


METHODS = {
    "No teaching": (untaught, dabs),
    "Taught, 10 + 10 dabs": (taught, dabs),
    "Random forest, 10 + 10 dabs": (forest, dabs),
    "Taught, 2 + 2 dabs": (taught, partial(dabs, intact=2, damage=2)),
    "Taught, 40 + 40 dabs": (taught, partial(dabs, intact=40, damage=40)),
    "Taught, 10 of damage alone": (taught, partial(dabs, intact=0)),
    "Taught, 10 of intact alone": (taught, partial(dabs, damage=0)),
}


def time_updates(model):
    """From a stroke to the whole map, as in the widget, less the drawing on the screen."""
    mural, seconds = sample_mural(), []
    pupil = Pupil(mural.photo, DetectDamage(model=model))
    for count in range(5, 11):
        strokes = dabs(mural.damage, (0,), count, count)
        began = perf_counter()
        nm.detect_damage(mural.photo, model=pupil.learn(strokes, {}))
        seconds.append(perf_counter() - began)
    size = "{1} x {0}".format(*mural.damage.shape)
    print(
        f"\nUpdate of {size} px: {seconds[0]:.1f} s at first, then {np.median(seconds[1:]):.1f} s"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("murals", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--crops", type=int, help="use only the first so many")
    parser.add_argument("--rows", type=int, help="print only the first so many")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    crops = labelled_crops(LABELS, options.murals, "score")
    crops = list(enumerate(crops))[: options.crops]
    crops = [(n, c) for n, c in crops if (c.mask > UNSURE).any() and (c.mask < UNSURE).any()]
    # The method's settings were chosen on the crops in even places, counting from 0.
    groups = {
        "All": np.ones(len(crops), bool),
        "Odd half": np.array([n % 2 == 1 for n, _ in crops]),
        "Over 5% damaged": np.array([(c.mask > UNSURE).mean() > 0.05 for _, c in crops]),
    }
    head("Mean Dice", *(f"{name} ({n.sum()})" for name, n in groups.items()), "Strokes kept")
    for name, (method, paint) in list(METHODS.items())[: options.rows]:
        dice, kept = [], []
        for _, crop in crops:
            strokes = paint(crop.mask, (options.seed, int(crop.name)))
            chance = method(crop.photo, strokes, options.model)
            dice.append(nm.metrics.score_damage(chance, crop.mask).dice)
            kept.append(((chance >= 0.5) == (strokes == 2))[strokes > 0].mean())
        row(name, *(np.mean(dice, where=each) for each in groups.values()), f"{np.mean(kept):.1%}")
    time_updates(options.model)


if __name__ == "__main__":
    main()
