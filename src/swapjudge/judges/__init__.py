"""Whatever answers a question: a provider, the embedded model or a function."""
