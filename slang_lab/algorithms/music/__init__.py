"""Find music by its sustained notes and its beat."""
