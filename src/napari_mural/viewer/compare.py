"""Ways of looking at layers together, each of which can be undone: side by side, and the wipe."""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from napari.utils import Colormap

from napari_mural.errors import MuralError
from napari_mural.viewer.layers import DAMAGE, INK
from napari_mural.viewer.live import for_each_viewer, unwrapped
from napari_mural.viewer.wipe import Wipe

_NAME_STYLE = {"color": "white", "box": True, "box_color": "#000000b0", "font_size": 9}
_ON_PAPER = {
    INK.name: "gray",
    DAMAGE.name: Colormap(["white", [*DAMAGE.colors[1, :3], 1]], name="mural damage on paper"),
}


class Comparison:
    """One viewer's way of comparing, with what it takes to put everything back."""

    def __init__(self, viewer: Any) -> None:
        self._viewer = weakref.ref(viewer)
        self._before: list[tuple[Any, dict[str, Any]]] = []
        self._wipe: Wipe | None = None
        for event in (viewer.scene.camera.events.center, viewer.scene.camera.events.zoom):
            event.connect(self._follow)

    @property
    def viewer(self) -> Any:
        return self._viewer()

    @property
    def wipe(self) -> Wipe | None:
        if self._wipe and self._wipe.layer not in self.viewer.layers:
            self._wipe = None
        return self._wipe

    @property
    def is_side_by_side(self) -> bool:
        return bool(self._before) and self.viewer.canvas.grid.enabled

    def side_by_side(self, layers: Sequence[Any]) -> None:
        """Give each of two to four layers a named pane. The panes pan and zoom together."""
        layers = [unwrapped(layer) for layer in layers]
        if not 2 <= len(layers) <= 4:
            raise MuralError(f"Choose two to four layers to set side by side, not {len(layers)}.")
        self.end()
        for layer in self.viewer.layers:
            self._change(layer, visible=layer in layers)
        for layer in layers:
            # Alone in its pane, a layer with a transparent ground would lie on the black canvas.
            self._change(layer, opacity=1.0)
            if ground := _ON_PAPER.get(getattr(getattr(layer, "colormap", None), "name", "")):
                self._change(layer, colormap=ground)
            self._change(layer.name_overlay, visible=True, **_NAME_STYLE)
        shape = self._best_shape(layers)
        with self._same_part_in_view():
            self._change(self.viewer.canvas.grid, stride=1, shape=shape, spacing=6, enabled=True)

    def wipe_over(self, photo: Any, share: float = 0.5) -> None:
        """Show the photograph up to `share` of the way across the view, and the rest beyond."""
        if not (self.wipe and self.wipe.photo is photo):
            self.end()
            self._wipe = Wipe(self.viewer, photo)
        assert self._wipe is not None
        self._wipe.share = share
        self._follow()

    def end(self) -> None:
        """Back to one view, with the layers as they were."""
        if self.wipe:
            self.viewer.layers.remove(self.wipe.layer)
        with self._same_part_in_view():
            while self._before:
                thing, values = self._before.pop()
                for name, value in values.items():
                    setattr(thing, name, value)

    @contextmanager
    def _same_part_in_view(self) -> Iterator[None]:
        viewer, camera = self.viewer, self.viewer.scene.camera
        zoom, centre, pane = camera.zoom, camera.center, viewer.canvas.viewbox_size(viewer.layers)
        # Bare canvas around a small picture need not stay in view.
        seen = np.minimum(
            pane, 1.05 * zoom * np.ptp(viewer.layers.extent.world[:, -2:], axis=0) + 1
        )
        yield
        if (changed := viewer.canvas.viewbox_size(viewer.layers)) != pane:
            camera.center, camera.zoom = centre, zoom * min(changed / seen)

    def _change(self, thing: Any, **values: Any) -> None:
        self._before.append((thing, {name: getattr(thing, name) for name in values}))
        for name, value in values.items():
            setattr(thing, name, value)

    def _best_shape(self, layers: Sequence[Any]) -> tuple[int, int]:
        """The rows and columns in which the first layer comes out largest."""
        low, high = layers[0].extent.world[:, -2:]
        picture, canvas, count = high - low + 1e-9, self.viewer.canvas.size, len(layers)
        shapes = [(2, 2)] if count == 4 else [(1, count), (count, 1), (2, 2)]
        return max(shapes, key=lambda shape: min(canvas / picture / shape))

    def _follow(self) -> None:
        if self.wipe:
            self.wipe.follow(self.viewer)


comparison_of = for_each_viewer(Comparison)
