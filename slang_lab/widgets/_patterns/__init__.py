"""The pattern browser."""
