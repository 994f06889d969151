"""Models that train on a project. Each is a thin front for its part of `algorithms`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
