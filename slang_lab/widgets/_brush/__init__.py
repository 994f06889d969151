"""The brush."""
