"""Turn label recipes into masks, and draw the views from which recipes are written and checked.

    python labels/render.py MURALS VIEWS ID...

The recipe format is described in README.md beside this file.
"""

import argparse
import csv
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from skimage.graph import route_through_array

HERE = Path(__file__).parent
VIEW = 1024
VALUES = {"loss": 255, "crack": 224, "unsure": 128, "intact": 0}
COLOURS = {"loss": (255, 0, 255), "crack": (0, 255, 0), "unsure": (255, 200, 0)}


def disk(radius: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


def snap(crop: np.ndarray, area: np.ndarray, radius: int) -> np.ndarray:
    """Let GrabCut move the outline of `area` by at most `radius` pixels."""
    near = cv2.dilate(area, disk(radius))
    core = cv2.erode(area, disk(radius))
    if near.all() or not area.any():
        return area
    x, y, w, h = cv2.boundingRect(cv2.dilate(near, disk(8)))
    window = np.s_[y : y + h, x : x + w]
    cases = [core > 0, area > 0, near > 0]
    state = np.select(cases, [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD]).astype(np.uint8)
    part = state[window].copy()
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(crop[window].copy(), part, (0, 0, 1, 1), *models, 2, cv2.GC_INIT_WITH_MASK)
    state[window] = part
    return state & 1


def follow(grey: np.ndarray, points: np.ndarray, width: int) -> np.ndarray:
    """Join `points` along the darkest thin path that stays near the straight one."""
    ridge = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, disk(4 + width)).astype(float)
    corridor = cv2.polylines(np.zeros_like(grey), [points], False, 1, 15)
    cost = np.where(corridor > 0, 1 / (3 + ridge), -1)
    anchors = []
    for x, y in np.clip(points, 0, np.array(grey.shape[::-1]) - 1):
        top, left = max(y - 3, 0), max(x - 3, 0)
        around = ridge[top : y + 4, left : x + 4]
        anchors.append(np.add(np.unravel_index(around.argmax(), around.shape), (top, left)))
    area = np.zeros_like(grey)
    for start, end in pairwise(anchors):
        path, _ = route_through_array(cost, start, end)
        area[tuple(np.transpose(path))] = 1
    return cv2.dilate(area, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width)))


def select(crop: np.ndarray, zoom: float, words: list[str]) -> np.ndarray:
    """The pixels that one line of a recipe covers."""
    options = dict(word.split("=") for word in words if "=" in word)

    def place(pairs: list[str]) -> np.ndarray:
        points = np.array([pair.split(",") for pair in pairs], float) / zoom
        return np.clip(points, 0, np.array(crop.shape[1::-1]) - 1).astype(np.int32)

    points = place([word for word in words if "=" not in word])
    grey = cv2.GaussianBlur(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), (0, 0), 0.7)
    for tone, image in (("dark", grey), ("light", 255 - grey)):
        if tone in options:
            return follow(image, points, max(round(float(options[tone]) / zoom), 2))
    area = np.zeros_like(grey)
    if len(points) == 2:
        cv2.rectangle(area, points[0], points[1], 1, -1)
    else:
        cv2.fillPoly(area, [points], 1)
    if "snap" in options:
        area = snap(crop, area, max(round(float(options["snap"]) / zoom), 1))
    keep = area > 0
    keep &= (grey >= float(options.get("above", 0))) & (grey <= float(options.get("below", 255)))
    if "spots" in options:
        contrast = float(options["spots"])
        around = cv2.medianBlur(grey, int(float(options.get("size", 40)) / zoom) // 2 * 2 + 3)
        keep &= (grey.astype(float) - around) * np.sign(contrast) >= abs(contrast)
    if "like" in options:
        lab = cv2.GaussianBlur(cv2.cvtColor(crop, cv2.COLOR_BGR2Lab), (0, 0), 1).astype(float)
        seeds = [lab[y, x] for x, y in place(options["like"].split(";"))]
        distance = np.min([np.linalg.norm((lab - s) * (0.5, 1.5, 1.5), axis=2) for s in seeds], 0)
        keep &= distance <= float(options.get("within", 14))
    return keep


def with_grid(view: np.ndarray) -> np.ndarray:
    view = view.copy()
    for y in range(0, view.shape[0], 100):
        for x in range(0, view.shape[1], 100):
            cv2.drawMarker(view, (x, y), (255, 255, 0), cv2.MARKER_CROSS, 9)
            if x == 0 or y == 0:
                cv2.putText(view, str(x + y), (x + 3, y + 14), 0, 0.45, (255, 255, 0))
    return view


def render(murals: Path, views: Path, row: dict[str, str]) -> None:
    name = row["id"]
    x, y, w, h = (int(row[key]) for key in ("x", "y", "width", "height"))
    crop = cv2.imread(str(murals / row["source"]))[y : y + h, x : x + w]
    zoom = VIEW / max(w, h)
    view = cv2.resize(crop, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    cv2.imwrite(str(views / f"{name}.png"), with_grid(view))
    recipe = HERE / "recipes" / f"{name}.txt"
    if not recipe.exists():
        return
    mask, bare = np.zeros((2, h, w), np.uint8)
    for line in recipe.read_text(encoding="utf-8").splitlines():
        if words := line.partition("#")[0].split():
            area = select(crop, zoom, words[1:]) > 0
            if words[0] == "bare":
                bare[area] = 255
            else:
                mask[area] = VALUES[words[0]]
    cv2.imwrite(str(HERE / "masks" / f"{name}.png"), mask, [cv2.IMWRITE_PNG_COMPRESSION, 9])
    cv2.imwrite(str(HERE / "bare" / f"{name}.png"), bare, [cv2.IMWRITE_PNG_COMPRESSION, 9])
    large, large_bare = (
        cv2.resize(each, view.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        for each in (mask, bare)
    )
    for kind, colour in COLOURS.items():
        area = large == VALUES[kind]
        view[area] = 0.7 * view[area] + 0.3 * np.array(colour)
        outlines = cv2.findContours(area.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.drawContours(view, outlines, -1, colour)
    outlines = cv2.findContours(large_bare, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(view, outlines, -1, (0, 255, 255), 2)
    cv2.imwrite(str(views / f"{name}-check.png"), with_grid(view))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("murals", type=Path, help="folder that holds the sources in index.csv")
    parser.add_argument("views", type=Path, help="folder for the views and overlays")
    parser.add_argument("ids", nargs="+")
    arguments = parser.parse_args()
    arguments.views.mkdir(parents=True, exist_ok=True)
    with (HERE / "index.csv").open(encoding="utf-8") as file:
        rows = {row["id"]: row for row in csv.DictReader(file)}
    for name in arguments.ids:
        render(arguments.murals, arguments.views, rows[name])


if __name__ == "__main__":
    main()
