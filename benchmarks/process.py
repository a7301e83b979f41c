"""Time and peak memory of a process. A child inherits its parent's peak, so callers stay small."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

COMMAND = [sys.executable, "-c", "from napari_mural.cli import app; app()"]


class Cost(NamedTuple):
    seconds: float
    mebibytes: float
    output: str


def script(name):
    return [sys.executable, Path(__file__).with_name(name)]


def measure(*command):
    """Needs Linux or macOS."""
    start = time.perf_counter()
    with subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"Failed: {command}")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Cost(time.perf_counter() - start, usage.ru_maxrss / unit, output)
