"""The one engine that turns tile functions into a lazy array."""

from napari_mural.tiling.engine import Operation, Tiled

__all__ = ["Operation", "Tiled"]
