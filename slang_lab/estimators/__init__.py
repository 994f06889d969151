"""Models that train on a project: thin fronts for the algorithms in `models`."""
