"""libvips, set up for files that may change or be deleted while we run."""

import os
from pathlib import Path

import numpy as np
import pyvips

__all__ = ["pyvips", "to_vips", "vips_name"]

# Its cache of operations is keyed by file name, and keeps files open.
pyvips.cache_set_max(0)


def vips_name(path: Path) -> bytes:
    """pyvips encodes text strictly as UTF-8, which names from old archives are not."""
    return os.fsencode(path)


def to_vips(values: np.ndarray, *, cmyk: bool = False) -> pyvips.Image:
    """Grey or colour in 8 or 16 bits, with or without alpha."""
    values = np.ascontiguousarray(np.atleast_3d(values))
    names = ("srgb", "rgb16") if values.shape[2] > 2 else ("b-w", "grey16")
    meaning = "cmyk" if cmyk else names[values.dtype.itemsize - 1]
    return pyvips.Image.new_from_array(values, interpretation=meaning)
