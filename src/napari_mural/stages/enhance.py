from functools import partial
from math import ceil
from typing import ClassVar

import cv2
import numpy as np
from pydantic import Field

from napari_mural.records import Kind, Record
from napari_mural.stages.base import Stage, as_function
from napari_mural.stages.resample import resize, to_working
from napari_mural.tiling import Operation

_BILATERAL_RADIUS = 2


class Enhance(Stage):
    """Bring out faded strokes: CLAHE on lightness, then a bilateral filter.

    Gives (height, width, 3) uint8. An image that is already enhanced is passed on as it is.
    """

    name = "enhance"
    gives: ClassVar[Kind] = "enhanced"
    main = ("clip_limit", "smoothing")

    clip_limit: float = Field(
        1.5, ge=1, le=8, description="How far local contrast may be raised (CLAHE's clip limit)."
    )
    smoothing: float = Field(
        30.0, ge=0, le=100, description="Grain below about this many grey levels is smoothed away."
    )
    cell: int = Field(
        96, ge=32, le=256, multiple_of=4, description="Side of a CLAHE cell, in working pixels."
    )

    def parts(self, record: Record) -> list[Stage]:
        return [] if record.kind == "enhanced" else [self]

    def operation(self, scale: float) -> Operation:
        # A pixel blends the four nearest cells, so it needs whole cells within half a cell.
        halo = self.cell // 2 + _BILATERAL_RADIUS + 4
        return Operation(partial(self._tile, scale), ceil(halo * scale), round(self.cell * scale))

    def equalise(self, rgb: np.ndarray) -> np.ndarray:
        """CLAHE on the lightness of working pixels, whose sides are whole cells."""
        grid = (rgb.shape[1] // self.cell, rgb.shape[0] // self.cell)
        colours = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)
        lightness = cv2.createCLAHE(self.clip_limit, grid).apply(cv2.extractChannel(colours, 0))
        return cv2.cvtColor(cv2.insertChannel(lightness, colours, 0), cv2.COLOR_YCrCb2RGB)

    def smooth(self, rgb: np.ndarray) -> np.ndarray:
        if not self.smoothing:
            return rgb
        # OpenCV sums the differences of the three channels.
        return cv2.bilateralFilter(rgb, 2 * _BILATERAL_RADIUS + 1, 3 * self.smoothing / 2, 1.5)

    def _tile(self, scale: float, tile: np.ndarray) -> np.ndarray:
        working = to_working(tile, scale)
        enhanced = self.smooth(self.equalise(working))
        if scale <= 1:
            return resize(enhanced, *tile.shape[:2])
        # Enlarging only the change keeps the fine detail of the scan.
        change = cv2.subtract(enhanced, working, dtype=cv2.CV_16S)
        return cv2.add(tile, cv2.resize(change, tile.shape[1::-1]), dtype=cv2.CV_8U)


enhance = as_function(Enhance, "enhance")
