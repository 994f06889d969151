"""Algorithms on arrays, snips and spans. They know nothing of `Project`."""
