"""Ship trained models: `python weights/register.py FILE...` copies them here, with their hashes."""

import hashlib
import json
import shutil
import sys
from pathlib import Path

from napari_mural.models.weights import read_header

HERE = Path(__file__).parent

if __name__ == "__main__":
    registry = json.loads((HERE / "registry.json").read_text(encoding="utf-8"))
    for source in map(Path, sys.argv[1:]):
        task = read_header(source)["task"]
        file = shutil.copyfile(source, HERE / f"{task}.safetensors")
        registry[task] = {
            "file": file.name,
            "sha256": hashlib.sha256(file.read_bytes()).hexdigest(),
        }
    (HERE / "registry.json").write_text(json.dumps(registry, indent=2) + "\n", encoding="utf-8")
