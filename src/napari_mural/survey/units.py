"""Lengths as people type them, and the size of a pixel on the wall."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from napari_mural.errors import MuralError

_MILLIMETRES = {
    0.001: r"[μu]m|microns?|micromet(er|re)s?|微米",
    1.0: r"mm|millimet(er|re)s?|毫米",
    10.0: r"cm|centimet(er|re)s?|厘米|公分",
    1000.0: r"m|met(er|re)s?|米",
    25.4: r'in|inch(es)?|["”]|\u2032\u2032',
}
_LENGTH = re.compile(
    r"\+?((?:\d*[.,]\d+|\d+\.?)(?:e[-+]?\d+)?)\s*(\D*?)\.?\s*((/|per)\s*(px|pix|pixel|像素))?"
)
_GROUPING_SPACE = re.compile(r"(?<=\d) (?=\d{3}(?!\d))")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3}|\.\d\d0)")


def parse_length(text: str) -> float:
    """Millimetres, from text such as `0.5mm`, `0,5 mm` or `300 µm`."""
    plain = unicodedata.normalize("NFKC", text).strip().casefold()
    plain = _GROUPING_SPACE.sub("", plain.replace("。", "."))
    if re.search(r"[dp]pi", plain):
        raise MuralError(
            f"{text!r} is a print resolution, which says nothing about the wall: "
            "give the size of one pixel, such as 0.5mm."
        )
    if not (found := _LENGTH.fullmatch(plain)):
        raise MuralError(f"{text!r} is not a length: give a number and a unit, such as 0.5mm.")
    number, unit = found[1], found[2]
    factor = next((mm for mm, names in _MILLIMETRES.items() if re.fullmatch(names, unit)), None)
    if factor is None:
        raise MuralError(f"{text!r} has no unit of length: end it with µm, mm, cm, m or in.")
    if _THOUSANDS.fullmatch(number):
        whole, decimal = re.sub("[.,]", "", number), float(number.replace(",", "."))
        raise MuralError(
            f"{text!r} could mean {whole} or {decimal:g} {unit}: write it as one of those."
        )
    return _checked(float(number.replace(",", ".")) * factor, text)


def millimetres(length: str | float) -> float:
    """A typed length, or a number that is in millimetres already."""
    return parse_length(length) if isinstance(length, str) else _checked(float(length), length)


def pixel_size_from_bar(points: Sequence[Sequence[float]], length: str | float) -> float:
    """Millimetres per pixel, from a line along a scale bar (in image pixels) and its length."""
    pixels = sum(math.dist(start, end) for start, end in pairwise(points))
    if not pixels >= 2:
        raise MuralError("The line is too short to measure: draw it along the whole scale bar.")
    return millimetres(length) / pixels


def _checked(size: float, given: str | float) -> float:
    if not 1e-6 <= size <= 1e6:
        raise MuralError(f"{given!r} is no size on a wall: give one above zero, such as 0.5mm.")
    return size
