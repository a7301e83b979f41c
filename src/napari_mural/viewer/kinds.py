"""Whether a layer is a photograph, a drawing or a mask."""

from itertools import product
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from napari_mural.errors import MuralError
from napari_mural.pixels import Pixels, is_labels, pixels_of, read
from napari_mural.records import Kind, record_of
from napari_mural.tones import to_drawing

_PATCH = 128
_guesses: WeakKeyDictionary[Any, tuple[int, Kind]] = WeakKeyDictionary()


def kind_of(layer: Any) -> Kind:
    """What a picture is known to be. One with no record counts as a photograph."""
    return "damage" if is_labels(layer) else record_of(layer).kind


def likely_kind(layer: Any) -> Kind:
    """As `kind_of`, but a picture from other software is judged by a few patches.

    This only fills lists and picks defaults. The scores check their inputs for themselves.
    """
    kind = kind_of(layer)
    if kind != "photo":
        return kind
    if layer not in _guesses or _guesses[layer][0] != id(layer.data):
        _guesses[layer] = id(layer.data), _guess(pixels_of(layer))
    return _guesses[layer][1]


def _guess(pixels: Pixels) -> Kind:
    rows, columns = (
        [slice(start, min(start + _PATCH, size)) for start in range(size // 6, size, size // 3 + 1)]
        for size in pixels.shape[:2]
    )
    try:
        tones = np.concatenate(
            [to_drawing(read(pixels, at)).ravel() for at in product(rows, columns)]
        )
    except MuralError:
        return "photo"
    light, dark = np.mean(tones >= 224), np.mean((tones < 16) | (tones == 128))
    if light > 0.55:
        return "drawing"
    return "damage" if light + dark > 0.95 else "photo"
