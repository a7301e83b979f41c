"""Time and peak memory of `napari-mural survey`, by default on a gigapixel of 100,000 regions.

    python benchmarks/survey.py [--megapixels 1000] [--regions-per-megapixel 100]

The mask is a tiled TIFF of ragged losses, some with holes, and winding cracks. They are drawn
apart, on a grid out of step with the tiles, so their number and total area are known.
"""

import argparse
import csv
import os
import tempfile
from pathlib import Path

import cv2
import numpy as np
import tifffile
from process import COMMAND, measure

TILE = 512


def draw_cell(side, rng):
    """One region, clear of the cell's edges."""
    cell = np.zeros((side, side), np.uint8)
    if rng.random() < 0.4:
        along = np.linspace(-0.42, 0.42, 9)
        course = (along + 1j * rng.normal(0, 0.02, 9)) * np.exp(1j * rng.uniform(0, np.pi))
        return cv2.polylines(cell, [vertices(course, side)], False, 255, int(rng.integers(1, 4)))
    radii = rng.uniform(0.1, 0.35) * rng.uniform(0.85, 1.15, 24)
    cv2.fillPoly(cell, [vertices(radii * np.exp(2j * np.pi * np.arange(24) / 24), side)], 255)
    if radii.min() > 0.25:
        cv2.circle(cell, (side // 2, side // 2), side // 20, 0, -1)
    return cell


def vertices(places, side):
    return ((np.column_stack([places.real, places.imag]) + 0.5) * side).astype(np.int32)


def write_mask(path, megapixels, density):
    """Returns the numbers of pixels, of regions and of damaged pixels."""
    rng, side = np.random.default_rng(0), round(1000 / density**0.5)
    cells = np.array([draw_cell(side, rng) for _ in range(500)])
    grid = rng.integers(0, len(cells), (int(np.ceil((megapixels * density) ** 0.5)),) * 2)
    size = len(grid) * side

    def tiles():
        for top, left in np.ndindex((-(-size // TILE),) * 2):
            y = np.arange(top * TILE, min((top + 1) * TILE, size))[:, None]
            x = np.arange(left * TILE, min((left + 1) * TILE, size))
            yield cells[grid[y // side, x // side], y % side, x % side]

    tifffile.imwrite(
        path, tiles(), shape=(size, size), dtype="u1", tile=(TILE, TILE), compression="zlib"
    )
    return size**2, grid.size, np.count_nonzero(cells, axis=(1, 2))[grid].sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megapixels", type=float, default=1000)
    parser.add_argument("--regions-per-megapixel", type=float, default=100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        mask, output = Path(scratch, "mask.tif"), Path(scratch, "survey")
        pixels, regions, area = write_mask(mask, options.megapixels, options.regions_per_megapixel)
        seconds, peak, _ = measure(*COMMAND, "survey", mask, "--pixel-size", "1mm", "-o", output)
        with (output / "regions.csv").open(encoding="utf-8-sig") as file:
            areas = [float(row["area_mm2"]) for row in csv.DictReader(file)]
        sizes = ", ".join(f"{p.name} {p.stat().st_size / 1e6:.0f}" for p in output.iterdir())
    print(f"{pixels / 1e6:,.0f} megapixels on {os.cpu_count()} cores")
    print(f"Regions  {len(areas):,} of {regions:,} drawn; area {sum(areas):,.0f} of {area:,}")
    print(f"Time     {seconds:.1f} s, {pixels / 1e6 / seconds:.1f} megapixels a second")
    print(f"Memory   {peak:.0f} MiB at its peak")
    print(f"Files    {sizes} MB")


if __name__ == "__main__":
    main()
