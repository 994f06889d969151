"""The view of unit types."""
