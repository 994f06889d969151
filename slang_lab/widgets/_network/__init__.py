"""The view of the snip network."""
