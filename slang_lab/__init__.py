"""slang_lab turns sound into a language. Start with `Project`."""

import lazy_loader

# The names are listed in __init__.pyi and load on first use, which keeps the import instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
