"""The timeline and annotator."""
