"""The feature explorer."""
