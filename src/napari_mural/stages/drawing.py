from typing import ClassVar

from napari_mural.pixels import Pixels
from napari_mural.records import Kind, Record
from napari_mural.stages.base import Stage, as_function
from napari_mural.stages.enhance import Enhance
from napari_mural.stages.lines import ExtractLines
from napari_mural.stages.refine import RefineLines


class DrawLines(RefineLines, ExtractLines, Enhance):
    """Draw a mural's strokes in ink: enhance, extract and refine, in one pass over the image.

    Gives (height, width) uint8, where 0 is ink and 255 is paper.
    """

    name = "draw"
    takes: ClassVar[tuple[Kind, ...]] = ("photo", "enhanced")
    gives: ClassVar[Kind] = "drawing"
    main = ("scale", "weight")

    def choose_scale(self, pixels: Pixels, record: Record, subject: str) -> float:
        return Enhance.choose_scale(self, pixels, record, subject)

    def parts(self, record: Record) -> list[Stage]:
        stages = (self._part(Enhance), self._part(ExtractLines), self._part(RefineLines))
        return [part for stage in stages for part in stage.parts(record)]

    def _part(self, stage: type[Stage]) -> Stage:
        return stage(**{name: getattr(self, name) for name in stage.model_fields})


draw_lines = as_function(DrawLines, "draw_lines")
