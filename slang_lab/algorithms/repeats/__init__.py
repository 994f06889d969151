"""Sounds that recur exactly, found by landmark fingerprints. See docs/repeats.md."""
