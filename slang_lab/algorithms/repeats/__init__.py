"""Sounds that recur exactly, found by landmark fingerprints. See docs/methods/repeats.md."""
