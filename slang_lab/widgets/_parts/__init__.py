"""Cards, planes and verdicts, which the views for exploring and reviewing share."""
