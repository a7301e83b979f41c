"""Reading images lazily, and writing results safely."""

from napari_mural.io.formats import READ_SUFFIXES, WRITE_SUFFIXES
from napari_mural.io.read import Scan, imread, open_scan, read_record
from napari_mural.io.threads import Progress
from napari_mural.io.write import check_output, imwrite, is_up_to_date

__all__ = [
    "READ_SUFFIXES",
    "WRITE_SUFFIXES",
    "Progress",
    "Scan",
    "check_output",
    "imread",
    "imwrite",
    "is_up_to_date",
    "open_scan",
    "read_record",
]
