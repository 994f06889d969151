"""Speech, found and enhanced by the periodicity of voices."""

from .enhancement import enhance

__all__ = ["enhance"]
