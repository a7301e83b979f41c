"""How a command's time and peak memory grow with the wall, from file to file.

python benchmarks/batch.py --megapixels 16 100 1000 --folder /a/disk/with/20GB
"""

import argparse
import os
import tempfile
from pathlib import Path

from process import COMMAND, measure, script
from tables import head, row


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megapixels", type=float, nargs="+", default=[16, 100, 1000])
    parser.add_argument("--files", nargs="+", default=["tif:ome.tif", "jpg:png"], metavar="IN:OUT")
    parser.add_argument("--command", choices=["lines", "damage", "enhance"], default="lines")
    parser.add_argument("--folder", type=Path, help="where the walls are made")
    options = parser.parse_args()
    head("Megapixels", "Files", "Seconds", "MP/s", "Peak MiB")
    for read, written in (files.split(":") for files in options.files):
        for size in options.megapixels:
            with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
                os.environ["NAPARI_MURAL_CACHE"] = scratch
                wall, result = Path(scratch, f"wall.{read}"), Path(scratch, f"result.{written}")
                measure(*script("wall.py"), wall, *[round(1000 * size**0.5)] * 2)
                seconds, peak, _ = measure(*COMMAND, options.command, wall, "-o", result)
            cells = f"{seconds:.1f}", f"{size / seconds:.1f}", round(peak)
            row(f"{size:g}", f"{read} to {written}", *cells)


if __name__ == "__main__":
    main()
