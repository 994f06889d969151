"""Algorithms that learn from labelled snips, their files, and running them on new audio."""
