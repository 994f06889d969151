"""Search on snips: by kind of sound, by sequence, and by conditions."""
