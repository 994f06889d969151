"""Event detection as a stream of snips: by templates, a trained network or a typed pattern."""
