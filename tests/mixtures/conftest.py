from browser import lab

__all__ = ["lab"]
