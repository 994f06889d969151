"""What the finders share: their corpus and their queries."""
