"""Sounds that overlap: templates that share out each frame, and a brush that lifts one sound."""
