"""From the samples that a file stores to sRGB in 8 or 16 bits. LittleCMS does the colour."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from napari_mural.errors import MuralError
from napari_mural.pixels import Pixels, Window, read
from napari_mural.tones import to_depth

Model = Literal["grey", "inverted", "palette", "rgb", "cmyk", "lab", "icclab"]
Alpha = Literal["straight", "premultiplied", "nan"]
INKS = {"grey": 1, "inverted": 1, "palette": 1, "rgb": 3, "cmyk": 4, "lab": 3, "icclab": 3}
"""How many samples of a pixel are colour."""


@dataclass(frozen=True)
class Colour:
    """What a file's samples mean."""

    model: Model
    alpha: Alpha | None = None
    """The sample after the colours is opacity or, for "nan", NaN marks transparent pixels."""
    profile: bytes | None = None
    bits: int | None = None
    """How many bits of an integer sample are used, if not all."""
    palette: np.ndarray | None = None

    @classmethod
    def of_channels(
        cls, count: int, profile: bytes | None = None, bits: int | None = None
    ) -> Colour:
        """The usual meaning of 1 to 4 channels."""
        if count > 4:
            raise many_bands(count)
        alpha: Alpha | None = None if count % 2 else "straight"
        return cls("rgb" if count > 2 else "grey", alpha, profile, bits)


def many_bands(count: int) -> MuralError:
    return MuralError(
        f"it has {count} bands, and does not say which are red, green and blue. "
        "Export an RGB composite or one band."
    )


@dataclass(frozen=True)
class InSrgb:
    """Stored (height, width, samples) as sRGB or RGBA. Plain grey stays one channel."""

    stored: Pixels
    colour: Colour

    @property
    def shape(self) -> tuple[int, ...]:
        colour = self.colour
        grey = colour.model in ("grey", "inverted")
        return (*self.stored.shape[:2], 4 if colour.alpha else 1 if grey else 3)

    @property
    def dtype(self) -> np.dtype:
        stored = self.stored.dtype
        deep = stored.kind == "f" or (stored.kind == "u" and stored.itemsize == 2)
        return np.dtype(np.uint16 if deep and self.colour.palette is None else np.uint8)

    def __getitem__(self, window: Window) -> np.ndarray:
        colour, samples = self.colour, read(self.stored, window)
        count, white = INKS[colour.model], np.iinfo(self.dtype).max
        if colour.palette is not None:
            values = colour.palette[samples[..., 0].astype(np.intp)]
        elif colour.model in ("lab", "icclab"):
            values = samples[..., :count]
        else:
            values = to_depth(samples[..., :count], self.dtype, colour.bits)
        alpha = None
        if samples.dtype.kind == "f":
            unknown = np.isnan(samples).any(axis=2, keepdims=True)
            if not colour.alpha and unknown.any():
                raise MuralError("it holds NaN values. Fill them, or give it an alpha channel.")
            alpha = ~unknown * self.dtype.type(white)
        if colour.alpha in ("straight", "premultiplied"):
            stored = to_depth(samples[..., count : count + 1], self.dtype, colour.bits)
            alpha = stored if alpha is None else np.minimum(alpha, stored)
            if colour.alpha == "premultiplied":
                gain = np.float32(white) / np.maximum(alpha, 1)
                values = (values * gain).round().clip(0, white).astype(self.dtype)
        values = _to_srgb(values, colour, self.dtype)
        if not colour.alpha or alpha is None:
            return values
        return np.dstack([np.broadcast_to(values, (*alpha.shape[:2], 3)), alpha])


def _to_srgb(values: np.ndarray, colour: Colour, dtype: np.dtype) -> np.ndarray:
    white = np.iinfo(dtype).max
    if colour.model in ("lab", "icclab"):
        return _from_lab(values, colour.model == "lab", dtype)
    if colour.model == "inverted":
        values = white - values
    if colour.profile and _matters(colour.profile, values.shape[2]):
        return _through_profile(values, colour.profile)
    if colour.model == "cmyk":
        # Programs that write CMYK with no profile made it by the inverse of this.
        paper = (white - values).astype(np.float32)
        return (paper[..., :3] * paper[..., 3:] / white).round().astype(dtype)
    return values


@lru_cache(16)
def _matters(profile: bytes, channels: int) -> bool:
    """Whether a profile describes these channels, and as something other than sRGB."""
    if profile[16:20] != {1: b"GRAY", 3: b"RGB ", 4: b"CMYK"}[channels]:
        return False
    if channels == 4:
        return True
    steps = np.arange(0, 256, 51 if channels == 3 else 1, dtype=np.uint8)
    probe = np.stack(np.meshgrid(*[steps] * channels), axis=-1).reshape(1, -1, channels)
    return bool(np.abs(_through_profile(probe, profile).astype(int) - probe).max() > 1)


def _through_profile(values: np.ndarray, profile: bytes) -> np.ndarray:
    from napari_mural.io.vips import pyvips, to_vips

    image = to_vips(values, cmyk=values.shape[2] == 4)
    image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    srgb = image.icc_transform(
        "srgb",
        embedded=True,
        intent="relative",
        black_point_compensation=values.shape[2] == 4,
        depth=8 * values.dtype.itemsize,
    )
    result = srgb.numpy().reshape(*values.shape[:2], 3)
    return result[..., 1:2] if values.shape[2] == 1 else result


def _from_lab(values: np.ndarray, signed: bool, dtype: np.dtype) -> np.ndarray:
    """TIFF's Lab, which is relative to D50 like the ICC's."""
    from napari_mural.io.vips import pyvips

    lab = values.astype(np.float32)
    if values.dtype.kind != "f":
        size = values.dtype.itemsize
        lab[..., 0] = values[..., 0].view(f"u{size}") * np.float32(100 / (256**size - 1))
        axes = values[..., 1:].view(f"i{size}") if signed else lab[..., 1:] - 256**size // 2
        lab[..., 1:] = axes / 256 ** (size - 1)
    image = pyvips.Image.new_from_array(lab, interpretation="lab")
    srgb = image.icc_export(output_profile="srgb", intent="relative", depth=8 * dtype.itemsize)
    return srgb.numpy().reshape(values.shape)
