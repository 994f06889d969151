"""Other ways to label clips than counting snips, each in a module of its own."""
