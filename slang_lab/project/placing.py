"""Another path to `outside`. Import it from `..annotations.fields`."""

from ..annotations.fields import outside

__all__ = ["outside"]
