"""The pictures that a run's settings name, each read when first needed."""

from functools import cached_property, partial
from pathlib import Path

import numpy as np

from napari_mural.errors import MuralError
from napari_mural.metrics.forms import read_drawing, read_mask, sure_and_damaged
from napari_mural.training import folders
from napari_mural.training.materials import Materials
from napari_mural.training.settings import Settings


class Sources:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @cached_property
    def drawing_pairs(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return self._pairs(partial(read_drawing, strict=True))

    @cached_property
    def mask_pairs(self) -> list[tuple[np.ndarray, np.ndarray]]:
        pairs = [
            (photo, *sure_and_damaged(mask))
            for photo, mask in self._pairs(partial(read_mask, strict=True))
        ]
        return [
            (photo, np.where(sure, hit * np.uint8(255), np.uint8(folders.UNSURE)))
            for photo, sure, hit in pairs
        ]

    def _pairs(self, plane: folders.AsPlane) -> list[tuple[np.ndarray, np.ndarray]]:
        photos, targets = self.settings.photos, self.settings.targets
        if bool(photos) != bool(targets):
            raise MuralError("Pairs need two folders: give both photos and targets.")
        return folders.paired(photos, targets, plane) if photos and targets else []

    @cached_property
    def crops(self) -> list[folders.LabelledCrop]:
        labels, murals = self.settings.labels, self.settings.murals
        if labels and not murals:
            raise MuralError("Labels hold no pictures: give the folder of murals too.")
        return folders.labelled_crops(labels, murals, "train") if labels and murals else []

    @cached_property
    def murals(self) -> list[np.ndarray]:
        return _photos(self.settings.murals)

    @cached_property
    def intact(self) -> list[np.ndarray]:
        return _photos(self.settings.intact)

    def materials(self, colours: list[np.ndarray]) -> Materials:
        """Materials whose pigments come from the photographs in `colours`."""
        drawings = [
            [folders.read_grey(path) for path in folders.pictures_in(folder)]
            for folder in self.settings.drawings
        ]
        patches = [patch for crop in self.crops for patch in crop.bare_patches()]
        materials = Materials(drawings, walls=_photos(self.settings.plaster) + patches)
        materials.add_palettes(colours)
        materials.donors = [
            (c.photo, c.mask) for c in self.crops if (c.mask > folders.UNSURE).mean() > 0.015
        ]
        materials.cracked = [
            (c.photo, c.mask) for c in self.crops if (c.mask == folders.CRACK).mean() > 0.003
        ]
        return materials


def _photos(folder: Path | None) -> list[np.ndarray]:
    return [folders.read_photo(path) for path in folders.pictures_in(folder)] if folder else []
