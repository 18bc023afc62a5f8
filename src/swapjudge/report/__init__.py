"""Evidence to a summary, and a summary to what people read."""
