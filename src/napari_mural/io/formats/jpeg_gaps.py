"""Find the zeros that a broken download or a failed disk leaves in a JPEG.

JPEG has no checksum, and libjpeg decodes zeros, without a warning, as a band of noise.
"""

from pathlib import Path
from typing import BinaryIO

_SECTOR = bytes(512)
_BASELINE, _HUFFMAN_TABLES, _SCAN = (0xC0, 0xC1), 0xC4, 0xDA
_END = b"\xff\xd9"


def check_no_gaps(path: Path) -> None:
    with path.open("rb") as file:
        zeros_are_picture = _read_header(file)
        seen = b""
        while chunk := file.read(2**22):
            seen, ended, _ = (seen[-len(_SECTOR) :] + chunk).partition(_END)
            if not zeros_are_picture and _SECTOR in seen:
                raise ValueError("part of it is overwritten with zeros")
            if ended:
                return
    raise EOFError("it ends inside the picture")


def _read_header(file: BinaryIO) -> bool:
    """Go to the picture's data. Says whether a run of zeros there can stand for a flat area."""
    baseline, shortest, marker = False, set(), 0
    file.seek(2)
    while marker != _SCAN and (byte := file.read(1)):
        if byte != b"\xff" or (marker := file.read(1)[0]) in (0, 0xFF):
            file.seek(-(byte == b"\xff"), 1)
            continue
        segment = file.read(max(int.from_bytes(file.read(2)) - 2, 0))
        baseline |= marker in _BASELINE
        while marker == _HUFFMAN_TABLES and len(segment) > 17:
            # A table's first symbol has the code of all zeros. AC symbol 0 ends a block.
            if segment[0] >> 4:
                shortest.add(segment[17])
            segment = segment[17 + sum(segment[1:17]) :]
    return not baseline or shortest == {0}
