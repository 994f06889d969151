"""The diary view."""
