"""Sound to try things on: a generated day that needs no network, and real recordings."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
