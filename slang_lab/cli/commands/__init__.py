"""Commands import the rest of slang_lab only when they run, so that `--help` is instant."""
