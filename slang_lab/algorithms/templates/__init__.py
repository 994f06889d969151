"""Find more of a sound from a few examples, by matching them against the stored staves."""
