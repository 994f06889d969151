"""Label whole clips: from annotations to examples, from snips to vectors, and on to scores."""
