"""Read runs of words or syllables with GMM-HMMs and an n-gram language model."""
