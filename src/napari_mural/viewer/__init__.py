"""Results as napari layers: what to compute for the view, and how to compare it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
