"""The scores of several layers against one reference, as a table and as a radar chart."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from napari_mural import metrics
from napari_mural.errors import MuralError
from napari_mural.io import Progress
from napari_mural.io.threads import share
from napari_mural.io.workspace import draft_of
from napari_mural.records import Kind
from napari_mural.survey.tables import as_text
from napari_mural.viewer.area import Area
from napari_mural.viewer.scorable import Scorable, score

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_AXES = {
    "drawing": {"ssim": "SSIM", "tc": "TC", "lci": "LCI", "q": "Q", "f_score": "F"},
    "damage": {
        "dice": "Dice",
        "precision": "Precision",
        "recall": "Recall",
        "iou": "IoU",
        "mae": "1 – MAE",
    },
}


@dataclass(frozen=True)
class Scoreboard:
    kind: Kind
    scores: dict[str, Any]
    """By the name of the layer."""
    reference: str | None
    scope: str

    @property
    def title(self) -> str:
        against = f"against {self.reference}" if self.reference else "with no reference"
        return f"{self.scope.capitalize()}, {against}"

    def readings(self) -> dict[str, list[metrics.Reading]]:
        return {name: metrics.readout(each) for name, each in self.scores.items()}

    def radar(self) -> Figure | None:
        """Further out is better on every axis. Without a reference there are too few axes."""
        from matplotlib.figure import Figure

        if self.reference is None:
            return None
        axes = _AXES[self.kind]
        angles = np.linspace(0, 2 * np.pi, len(axes), endpoint=False)
        figure = Figure((4, 4 + 0.22 * len(self.scores)), layout="constrained")
        chart: Any = figure.add_subplot(projection="polar", theta_offset=np.pi / 2)
        lines = []
        for each in self.scores.values():
            values = [1 - each.mae if key == "mae" else getattr(each, key) or 0 for key in axes]
            lines += chart.plot([*angles, angles[0]], [*values, values[0]], marker=".")
            chart.fill(angles, values, alpha=0.08, color=lines[-1].get_color())
        chart.set(xticks=angles, xticklabels=axes.values(), ylim=(0, 1), theta_direction=-1)
        chart.set_rlabel_position(180 / len(axes))
        chart.tick_params("x", pad=10)
        chart.tick_params("y", labelsize=7, labelcolor="grey")
        legend = figure.legend(lines, self.scores, loc="outside lower center", frameon=False)
        for text in (*legend.get_texts(), figure.suptitle(self.title, fontsize=10)):
            text.set(parse_math=False, fontfamily=_fonts())
        return figure

    def save_table(self, path: Path) -> None:
        rows = [
            {
                "layer": as_text(name),
                "reference": as_text(self.reference or ""),
                "scope": self.scope,
            }
            | asdict(each)
            | {"notes": as_text(" ".join(each.notes))}
            for name, each in self.scores.items()
        ]
        # The byte order mark tells a spreadsheet that this is UTF-8.
        with draft_of(path) as draft, draft.open("w", newline="", encoding="utf-8-sig") as file:
            table = csv.DictWriter(file, list(rows[0]))
            table.writeheader()
            table.writerows(rows)

    def save_chart(self, path: Path) -> None:
        figure, form = self.radar(), path.suffix.lower().lstrip(".")
        if figure is None:
            raise MuralError("The radar chart needs a reference: choose one, and score again.")
        if form not in ("png", "svg", "pdf"):
            raise MuralError(f"{path}: it needs a name that ends in .png, .svg or .pdf.")
        with draft_of(path) as draft:
            figure.savefig(draft, format=form, dpi=300)


def _fonts() -> list[str]:
    """matplotlib's own font, then any at hand that can set Chinese names."""
    from matplotlib.font_manager import get_font_names

    chinese = (
        "Noto Sans CJK SC",
        "Noto Sans CJK JP",
        "Microsoft YaHei",
        "PingFang SC",
        "Hiragino Sans GB",
    )
    return ["DejaVu Sans", *(name for name in chinese if name in get_font_names())]


def score_all(
    kind: Kind,
    results: Sequence[tuple[Scorable, Area]],
    reference: Scorable | None,
    scope: str,
    progress: Progress,
) -> Scoreboard:
    steps = 100 * len(results)
    scores = {
        each.source.name: score(
            kind, each, reference, area, share(progress, 100 * n, 100 * (n + 1), steps)
        )
        for n, (each, area) in enumerate(results)
    }
    return Scoreboard(kind, scores, reference.source.name if reference else None, scope)
