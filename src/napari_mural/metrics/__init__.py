"""Scores that are merged from tiles, so that they work on a view or on a whole wall."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
