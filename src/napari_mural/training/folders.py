"""Training pictures from folders."""

import csv
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np

from napari_mural import io, tones
from napari_mural.errors import MuralError
from napari_mural.pixels import Pixels

UNSURE, CRACK = 128, 224
AsPlane: TypeAlias = Callable[[Pixels, str], Pixels]


def read_photo(path: Path) -> np.ndarray:
    return tones.to_rgb(io.open_scan(path).levels[0][:, :])


def read_grey(path: Path) -> np.ndarray:
    return tones.to_drawing(read_photo(path))


def pictures_in(folder: Path) -> list[Path]:
    found = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in io.READ_SUFFIXES and not path.name.startswith(".")
    )
    if not found:
        raise MuralError(f"{folder} holds no pictures: check the path.")
    return found


def paired(photos: Path, targets: Path, plane: AsPlane) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each photograph with the drawing or mask of the same name, whatever their suffixes."""
    by_name = {p.relative_to(targets).with_suffix(""): p for p in pictures_in(targets)}
    pairs = []
    for path in pictures_in(photos):
        partner = by_name.get(path.relative_to(photos).with_suffix(""))
        if partner is None:
            raise MuralError(f"{path} has no partner: put a picture of that name in {targets}.")
        photo, target = read_photo(path), plane(io.open_scan(partner).levels[0], str(partner))[:, :]
        if photo.shape[:2] != target.shape:
            raise MuralError(f"{partner} is not the size of {path}: resize one of them.")
        pairs.append((photo, target))
    return pairs


@dataclass(frozen=True)
class LabelledCrop:
    name: str
    wall: str
    photo: np.ndarray
    mask: np.ndarray
    bare: np.ndarray

    def bare_patches(self, smallest: int = 48) -> list[np.ndarray]:
        """The few largest squares that hold no stroke."""
        free, patches = np.pad(self.bare, 1), []
        for _ in range(3):
            room = cv2.distanceTransform(free, cv2.DIST_C, 3)
            y, x = np.unravel_index(room.argmax(), room.shape)
            half = int(room[y, x]) - 1
            if 2 * half < smallest:
                break
            patches.append(self.photo[y - 1 - half : y + half, x - 1 - half : x + half])
            free[y - half : y + half, x - half : x + half] = 0
        return patches


def labelled_crops(labels: Path, murals: Path, split: str) -> list[LabelledCrop]:
    """The crops that `labels`/index.csv lists, cut from their sources under `murals`."""
    with (labels / "index.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == split]
    photos = {}
    for source, sha256 in {row["source"]: row["sha256"] for row in rows}.items():
        photos[source] = read_photo(murals / source)
        if hashlib.sha256((murals / source).read_bytes()).hexdigest() != sha256:
            raise MuralError(f"{murals / source} is not the file that was labelled: replace it.")
    crops = []
    for row in rows:
        x, y, width, height = (int(row[key]) for key in ("x", "y", "width", "height"))
        photo = photos[row["source"]][y : y + height, x : x + width].copy()
        mask, bare = (read_grey(labels / kind / f"{row['id']}.png") for kind in ("masks", "bare"))
        crops.append(LabelledCrop(row["id"], row["wall"], photo, mask, bare))
    return crops
