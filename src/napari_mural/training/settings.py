"""Everything that decides the outcome of a training run."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from napari_mural.stages.parameters import Device, Parameters

PAIR_SHARE = 0.6


class Settings(Parameters):
    preset: Literal["default", "paper"] = Field(
        "default", description="The network's size, augmentation and schedule."
    )
    start: str | None = Field(
        None, description="A model file to start from, or 'shipped'. From scratch if left out."
    )
    photos: Path | None = Field(None, description="Folder of your photographs.")
    targets: Path | None = Field(
        None, description="Folder of their drawings or damage masks, with the same names."
    )
    drawings: list[Path] = Field([], description="Folder of clean drawings. May be repeated.")
    murals: Path | None = Field(None, description="Folder of murals without labels.")
    labels: Path | None = Field(None, description="Labels of crops of --murals, as in labels/.")
    plaster: Path | None = Field(None, description="Folder of patches of wall without strokes.")
    intact: Path | None = Field(None, description="Folder of undamaged paintings.")
    steps: int | None = Field(
        None, ge=1, description="Batches to train on. The preset has a default."
    )
    batch: int | None = Field(None, ge=2, description="Crops in a batch.")
    side: int | None = Field(None, ge=64, multiple_of=32, description="Side of a crop, in pixels.")
    rate: float | None = Field(None, gt=0, description="Peak learning rate.")
    muon: bool = Field(False, description="Train the kernels with Muon, not with AdamW.")
    seed: int = Field(0, ge=0, description="The same seed gives the same run.")
    device: Device = "auto"


class LineSettings(Settings):
    teacher: str | None = Field(
        None, description="A line model, or 'shipped', whose drawings of real murals are used."
    )
    pair_share: float = Field(
        PAIR_SHARE, gt=0, le=1, description="The share of crops that come from --photos, if given."
    )


class RefineSettings(Settings):
    lines: str = Field("shipped", description="The line model whose drawings are to be refined.")
    paired: bool = Field(False, description="Train the refiner as pix2pix, not as a CycleGAN.")


class DamageSettings(Settings):
    backbone: Path | None = Field(
        None, description="ResNet-18 weights (.safetensors) to start the damage encoder from."
    )
