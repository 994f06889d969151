"""What the readers of every format share."""
