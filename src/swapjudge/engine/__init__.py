"""Carries calls to a judge under a pace and a budget. Knows no file and no statistics."""
