"""File to file on the command line: time, peak memory, the share lost to files, and cold start.

    python benchmarks/batch.py --megapixels 16 100 1000 --folder /a/disk/with/20GB

Every figure comes from a process of its own. Peak memory is read as Linux and macOS report it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = [sys.executable, "-c", "from napari_mural.cli import app; app()"]
FUNCTIONS = {"lines": "draw_lines", "damage": "detect_damage", "enhance": "enhance"}

IN_MEMORY = """
import sys, time, numpy as np, napari_mural as nm
photo, function = np.asarray(nm.imread(sys.argv[1])), getattr(nm, sys.argv[2])
function(photo[:256, :256])
start = time.perf_counter()
function(photo)
print(time.perf_counter() - start)
"""


def measure(*command):
    """Seconds and peak MiB. A child inherits its parent's peak, so this process stays small."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"Failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / 2 ** (
        20 if sys.platform == "darwin" else 10
    )


def python(script, *arguments):
    return subprocess.check_output([sys.executable, "-c", script, *map(str, arguments)], text=True)


def make_wall(path, side):
    script = Path(__file__).with_name("wall.py")
    subprocess.check_call([sys.executable, script, path, str(side), str(side)])


def walls(folder, options):
    print("| Megapixels | Files | Seconds | Megapixels/s | Peak MiB | Share of in-memory rate |")
    print("|---|---|---|---|---|---|")
    for megapixels in options.megapixels:
        for files in options.files:
            read, written = files.split(":")
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                os.environ["NAPARI_MURAL_CACHE"] = scratch
                wall, result = Path(scratch, f"wall.{read}"), Path(scratch, f"result.{written}")
                make_wall(wall, round(1000 * megapixels**0.5))
                seconds, peak = measure(*COMMAND, options.command, wall, "-o", result)
                share = "not run"
                if megapixels <= options.in_memory_up_to:
                    in_memory = float(python(IN_MEMORY, wall, FUNCTIONS[options.command]))
                    share = f"{in_memory / seconds:.0%}"
            cells = f"{seconds:.1f} | {megapixels / seconds:.2f} | {peak:.0f} | {share}"
            print(f"| {megapixels:g} | {read} to {written} | {cells} |", flush=True)


def cold_start(folder, options):
    photo = folder / "photo.jpg"
    make_wall(photo, 720)
    commands = {
        "import torch": [sys.executable, "-c", "import torch"],
        "import napari_mural": [sys.executable, "-c", "import napari_mural"],
        "napari-mural --help": [*COMMAND, "--help"],
        f"napari-mural {options.command}, 720 x 720": [
            *(*COMMAND, options.command, photo),
            *("-o", folder / "result.png", "--overwrite"),
        ],
    }
    print(f"\n| Cold start | Seconds, best of {options.repeats} |\n|---|---|")
    for name, command in commands.items():
        best = min(measure(*command)[0] for _ in range(options.repeats))
        print(f"| {name} | {best:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megapixels", type=float, nargs="*", default=[16, 100, 1000])
    parser.add_argument("--files", nargs="+", default=["tif:ome.tif", "jpg:png"], metavar="IN:OUT")
    parser.add_argument("--command", choices=FUNCTIONS, default="lines")
    parser.add_argument("--in-memory-up-to", type=float, default=400, metavar="MEGAPIXELS")
    parser.add_argument("--repeats", type=int, default=3, help="of each cold start")
    parser.add_argument("--folder", type=Path, help="where the walls are made")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        walls(Path(folder), options)
        cold_start(Path(folder), options)


if __name__ == "__main__":
    main()
