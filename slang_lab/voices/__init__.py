"""Speech, found by the periodicity of voices. These functions take samples and know no project."""
