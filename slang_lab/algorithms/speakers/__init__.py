"""Who spoke when: voiced frames, their turns and clusters, and voices across recordings."""
