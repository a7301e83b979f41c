"""File names as the systems compare them."""

import unicodedata


def as_compared(name: str) -> str:
    """macOS and Windows take names for equal that differ in case or in how accents are coded."""
    return unicodedata.normalize("NFC", name).casefold()
