"""Teach the damage model a wall from a few strokes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from threading import Lock

from napari_mural.errors import MuralError
from napari_mural.io import Progress
from napari_mural.models.taught import DAMAGE, MOST_CLASSES, Head, TaughtModel
from napari_mural.pixels import ImageLike
from napari_mural.stages.damage import DetectDamage
from napari_mural.survey.decisions import checked_kind
from napari_mural.training.teach_examples import Sampler, marks_of


def class_name(name: str, taken: Iterable[str]) -> str:
    """`name` as a survey would spell it, if it can name one more class."""
    name, taken = checked_kind(str(name)), [each.casefold() for each in taken]
    if name.casefold() in (DAMAGE, "intact", *taken):
        raise MuralError(f"There is already a class called {name!r}: choose another name.")
    if len(taken) >= MOST_CLASSES:
        raise MuralError(f"A model holds at most {MOST_CLASSES} classes: remove one.")
    return name


class Pupil:
    """One photograph and one network, to be taught again and again as the strokes change."""

    def __init__(self, photo: ImageLike, stage: DetectDamage) -> None:
        plan = stage.plan(photo)
        self.scale = plan.record.scale or 1
        self.base = replace(stage.base, data=stage.base.read())
        self._sampler = Sampler(plan.tiles, self.scale, self.base, stage.device)
        self._fitted: dict[str, tuple[object, Head]] = {}
        self._lock = Lock()

    def learn(
        self,
        strokes: ImageLike | None,
        classes: Mapping[str, ImageLike],
        progress: Progress | None = None,
    ) -> TaughtModel:
        """The model depends on these strokes alone, and not on any that came before."""
        from napari_mural.training.teach_fit import fit_head

        tiles = self._sampler.tiles
        marks = {DAMAGE: [] if strokes is None else marks_of(strokes, tiles)}
        for given, image in classes.items():
            name = class_name(given, list(marks)[1:])
            marks[name] = marks_of(image, tiles, name)
        with self._lock:
            fitted = {}
            for name, examples in self._sampler.examples(marks, progress).items():
                known = self._fitted.get(name)
                if known is None or known[0] != examples.token:
                    known = examples.token, fit_head(examples, damage=name == DAMAGE)
                fitted[name] = known
            self._fitted = fitted
        return TaughtModel(self.base, self.scale, {name: fit[1] for name, fit in fitted.items()})


def teach_damage(
    photo: ImageLike,
    strokes: ImageLike | None = None,
    *,
    classes: Mapping[str, ImageLike] | None = None,
    scale: float | None = None,
    model: str | os.PathLike[str] | TaughtModel | None = None,
    device: str = "auto",
    progress: Progress | None = None,
) -> TaughtModel:
    """Learn a wall from a few strokes. Give the result to `detect_damage` as `model`, or `save` it.

    Parameters
    ----------
    photo
        An array or layer of any size. Only the tiles that hold strokes are read.
    strokes
        Labels of the photograph's height and width: 0 unmarked, 1 intact, 2 damage.
    classes
        Strokes for your own classes by name: 2 (or True) this class, 1 not this class.
        Classes may overlap each other and damage.
    scale
        Image pixels per working pixel. Chosen from the image if left out, and kept in the model.
    model
        The model whose network to build on. What it was taught before is not carried over.
    device
        Where the network runs.
    """
    stage = DetectDamage.checked(scale=scale, model=model, device=device)
    return Pupil(photo, stage).learn(strokes, classes or {}, progress)
