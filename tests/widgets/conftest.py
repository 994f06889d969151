from browser import chromium_page, lab

__all__ = ["chromium_page", "lab"]
