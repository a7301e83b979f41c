"""How results look as layers, and how a layer becomes the source of a stage."""

from collections.abc import Callable
from functools import partial
from typing import Any

from napari.layers import Image
from napari.utils import Colormap

from napari_mural.errors import MuralError
from napari_mural.pixels import pixels_of
from napari_mural.records import METADATA_KEY, Record, record_of
from napari_mural.viewer.display import Display, Exact, display_of
from napari_mural.viewer.source import Source

PLACEMENT = ("scale", "translate", "rotate", "shear", "affine", "units")
VIEW_ONLY = "napari_mural_view_only"
"""In the metadata of a layer that is only a way of looking at another."""

INK = Colormap([[0, 0, 0, 1], [0, 0, 0, 0]], name="mural ink")
DAMAGE = Colormap([[0.9, 0.1, 0.2, 0], [0.9, 0.1, 0.2, 1]], name="mural damage")


def look_of(record: Record, *, mask: bool = False) -> dict[str, Any]:
    """Options of an image layer for this kind of result."""
    # With linear interpolation thin strokes do not break up when zoomed out.
    options = {"interpolation2d": "linear", "metadata": {METADATA_KEY: record.model_dump()}}
    if mask:
        return options | {"colormap": DAMAGE, "contrast_limits": (0, 255), "opacity": 0.6}
    if record.kind in ("damage", "heatmap"):
        return options | {"colormap": "inferno", "contrast_limits": (0, 1)}
    return options | {"contrast_limits": (0, 255)}


def placement_of(layer: Any) -> dict[str, Any]:
    placement = {name: getattr(layer, name) for name in PLACEMENT}
    return placement | {"affine": layer.affine.affine_matrix}


def live_layer(display: Display, over: Any, name: str, **options: Any) -> Image:
    """A layer that shows `display`, and lies exactly on the layer `over`."""
    return Image(
        display.layer_data(),
        name=name,
        rgb=len(display.result.shape) == 3,
        multiscale=display.result.levels > 1,
        projection_mode="none",
        **placement_of(over),
        **look_of(display.record, mask=display.threshold is not None) | options,
    )


def show_as_ink(layer: Any, ink: bool = True) -> None:
    """Show a drawing on a transparent ground, or on white paper. Its pixels stay as they are."""
    layer.colormap = INK if ink else "gray"


def is_ink(layer: Any) -> bool:
    return getattr(layer, "colormap", None) is not None and layer.colormap.name == INK.name


def is_picture(layer: Any) -> bool:
    """Whether a layer is one flat image that stands for itself."""
    return hasattr(layer, "level_shapes") and layer.ndim == 2 and VIEW_ONLY not in layer.metadata


def on_edit(layer: Any, act: Callable[..., None]) -> None:
    """Call `act` whenever the pixels of a layer may have changed."""
    layer.events.data.connect(act)
    if "paint" in layer.events:
        layer.events.paint.connect(act)
        # napari tells of an undo only by redrawing. A pyramid has no undo, and redraws on any pan.
        if not layer.multiscale:
            layer.events.set_data.connect(act)


def levels_of(layer: Any) -> list[Any]:
    return [pixels_of(level) for level in (layer.data if layer.multiscale else [layer.data])]


def with_pixel_size(record: Record, scale: Any, units: Any) -> Record:
    """`record`, with the size of a layer's pixels if they are square and have a unit of length."""
    sides = [
        (abs(side) * unit).m_as("mm")
        for side, unit in zip(scale, units, strict=False)
        if (1 * unit).check("[length]")
    ]
    if len(sides) != 2 or abs(sides[0] - sides[1]) > 1e-6 * sides[0]:
        return record
    return record.model_copy(update={"pixel_size_mm": float(sides[0])})


def source_of(layer: Any) -> Source:
    """The layer as it is now, or a one-line error if it is no single picture."""
    pixels = pixels_of(layer)
    if layer.ndim != 2:
        raise MuralError(
            f"{layer.name!r} is a stack of shape {pixels.shape}: split it, and choose one picture."
        )
    record = with_pixel_size(record_of(layer), layer.scale, layer.units)
    display = display_of(layer)
    if display is None:
        return Source(layer.name, levels_of(layer), record)
    previewed = partial(_preview, display.exact()) if display.result.stage else None
    return Source(layer.name, levels_of(layer), record, display.token, previewed)


def _preview(exact: Exact, level: int) -> Exact:
    return Exact(exact.result.preview(level), exact.threshold)
