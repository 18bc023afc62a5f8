"""A screen's findings."""
