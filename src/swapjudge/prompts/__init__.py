"""Templates in, messages out; a reply in, a verdict out."""
