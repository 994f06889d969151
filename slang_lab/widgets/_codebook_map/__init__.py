"""The codebook map."""
