"""OME-Zarr: versions 0.4 and 0.5 are read, as is a plain zarr array, and 0.4 is written."""

import json
import os
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from numcodecs import Blosc

from napari_mural.errors import MuralError
from napari_mural.io.colour import Colour, many_bands
from napari_mural.io.formats.stored import Stored, pixel_size_mm, stack_of
from napari_mural.io.note import Note, parse_note
from napari_mural.io.pyramid import SIDE, level_share
from napari_mural.io.threads import Progress, for_each
from napari_mural.pixels import Pixels, Window, read, windows
from napari_mural.records import METADATA_KEY

_MOST_CHUNKS_IN_A_TILE = 4096


class _Plane:
    """The one picture in an array, with its channels last."""

    def __init__(self, array: Any, axes: str) -> None:
        if array.dtype.kind not in "buif":
            raise MuralError("it holds objects, not pixels. Export it as numbers.")
        sizes = dict(zip(axes, array.shape, strict=True))
        self.shape = (sizes.pop("y"), sizes.pop("x"), sizes.pop("c", 1))
        if prod(sizes.values()) > 1:
            raise stack_of(prod(sizes.values()))
        chunk = dict(zip(axes, array.chunks, strict=True))
        height, width = (min(side, SIDE) for side in self.shape[:2])
        if -(-height // chunk["y"]) * -(-width // chunk["x"]) > _MOST_CHUNKS_IN_A_TILE:
            raise MuralError(
                f"it has chunks of only {chunk['x']} x {chunk['y']} pixels, too many to read. "
                f"Save it with chunks of {SIDE} x {SIDE}."
            )
        self.at_once = 2 * prod(array.chunks) * array.dtype.itemsize
        self.dtype = array.dtype.newbyteorder("=")
        self._array, self._axes = array, axes

    def __getitem__(self, window: Window) -> np.ndarray:
        spans = {"y": window[0], "x": window[1], "c": slice(None)}
        tile = self._array[tuple(spans.get(axis, 0) for axis in self._axes)]
        kept = [axis for axis in self._axes if axis in spans]
        ordered = tile.transpose([kept.index(axis) for axis in spans if axis in kept])
        return np.ascontiguousarray(np.atleast_3d(ordered), self.dtype)


def open_zarr(path: Path) -> Stored:
    node: Any = zarr.open(zarr.storage.LocalStore(path, read_only=True), mode="r")
    if isinstance(node, zarr.Array):
        plane = _Plane(node, _guess_axes(node.shape))
        return Stored(
            [plane], Colour.of_channels(plane.shape[2]), random_access=True, at_once=plane.at_once
        )
    if "bioformats2raw.layout" in _ome(node):
        if "1" in node:
            raise stack_of(sum(name.isdigit() for name in node))
        node = node["0"]
    if not _ome(node).get("multiscales"):
        raise MuralError("it is a zarr group with no OME image. Choose an array inside it.")
    image = _ome(node)["multiscales"][0]
    arrays = [node[dataset["path"]] for dataset in image["datasets"]]
    described = [{"name": a} if isinstance(a, str) else a for a in image.get("axes", "tczyx")]
    axes = "".join("c" if a.get("type") == "channel" else a["name"].lower()[0] for a in described)
    levels = [_Plane(array, axes) for array in arrays]
    ours = node.attrs.get(METADATA_KEY)
    # Zarr reads a missing chunk as black. We write every one, so a gap means a broken copy.
    if ours and _count_chunks(path / arrays[0].path) < arrays[0].nchunks:
        raise EOFError("some of its chunks are missing")
    channels = levels[0].shape[2]
    if channels not in (1, 3) and not ours and not _ends_in_alpha(node):
        raise many_bands(channels)
    scale = _scale(image["datasets"][0], len(axes)) * _scale(image, len(axes))
    sides = [(float(scale[i]), described[i].get("unit")) for i in map(axes.index, "xy")]
    return Stored(
        [*levels],
        Colour.of_channels(channels),
        random_access=True,
        at_once=max(level.at_once for level in levels),
        note=parse_note(json.dumps(ours, separators=(",", ":"))),
        pixel_size_mm=pixel_size_mm(*sides),
    )


def _count_chunks(folder: Path) -> int:
    return sum(name[0].isdigit() for _, _, names in os.walk(folder) for name in names)


def _ome(group: Any) -> dict[str, Any]:
    return group.attrs.get("ome") or dict(group.attrs)


def _ends_in_alpha(group: Any) -> bool:
    channels = _ome(group).get("omero", {}).get("channels") or [{}]
    return str(channels[-1].get("label")).lower() in ("a", "alpha")


def _scale(holder: dict[str, Any], count: int) -> np.ndarray:
    moves = holder.get("coordinateTransformations", [])
    return np.array(next((move["scale"] for move in moves if "scale" in move), [1] * count), float)


def _guess_axes(shape: tuple[int, ...]) -> str:
    if len(shape) == 2:
        return "yx"
    if len(shape) == 3 and shape[2] <= 4:
        return "yxc"
    if len(shape) == 3 and shape[0] in (1, 3):
        return "cyx"
    raise MuralError(f"it has the shape {shape}. Save one picture, as (height, width, channels).")


def write_zarr(path: Path, levels: list[Pixels], note: Note, progress: Progress) -> None:
    channels = levels[0].shape[2:]
    attributes = {METADATA_KEY: note.model_dump(mode="json"), **_description(levels, note)}
    zarr.create_group(zarr.storage.LocalStore(path), zarr_format=2, attributes=attributes)
    for depth, level in enumerate(levels):
        # Through its group, zarr would make a hard link, which exFAT and many shares refuse.
        array = zarr.create_array(
            zarr.storage.LocalStore(path / str(depth)),
            zarr_format=2,
            shape=(*channels, *level.shape[:2]),
            dtype=level.dtype,
            chunks=(*(1 for _ in channels), *(min(SIDE, side) for side in level.shape[:2])),
            chunk_key_encoding={"name": "v2", "separator": "/"},
            compressors=Blosc(cname="zstd", clevel=1),
            fill_value=0,
            config={"write_empty_chunks": True},
        )
        step = level_share(progress, depth)
        for_each(partial(_copy, level, array), windows(level.shape, 2 * SIDE), step)


def _copy(level: Pixels, array: Any, window: Window) -> None:
    tile = read(level, window)
    array[(..., *window)] = np.moveaxis(tile, 2, 0) if tile.ndim == 3 else tile


def _description(levels: list[Pixels], note: Note) -> dict[str, Any]:
    channels, size = levels[0].shape[2:], note.record.pixel_size_mm
    unit = {"unit": "millimeter"} if size else {}
    axes = [{"name": "c", "type": "channel"} for _ in channels]
    axes += [{"name": name, "type": "space", **unit} for name in "yx"]
    datasets = []
    for depth in range(len(levels)):
        step = (size or 1.0) * 2**depth
        # OME places a pixel at its centre, which moves as pixels merge.
        shift = (step - (size or 1.0)) / 2
        moves = [
            {"type": "scale", "scale": [1.0] * len(channels) + [step] * 2},
            {"type": "translation", "translation": [0.0] * len(channels) + [shift] * 2},
        ]
        datasets.append({"path": str(depth), "coordinateTransformations": moves})
    count = prod(channels)
    inks = (
        {"red": "FF0000", "green": "00FF00", "blue": "0000FF"} if count > 2 else {"grey": "FFFFFF"}
    )
    inks |= {} if count % 2 else {"alpha": "FFFFFF"}
    white = 1 if levels[0].dtype.kind == "f" else int(np.iinfo(levels[0].dtype).max)
    limits = {"min": 0, "max": white, "start": 0, "end": white}
    shown = [
        {"label": label, "color": colour, "active": label != "alpha", "window": limits}
        for label, colour in inks.items()
    ]
    image = {"version": "0.4", "name": note.record.kind, "axes": axes, "datasets": datasets}
    return {"multiscales": [image | {"type": "mean"}], "omero": {"channels": shown}}
