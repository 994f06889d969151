"""The review grid and its loop."""
