"""What a summary says of several judges, and of several criteria."""
