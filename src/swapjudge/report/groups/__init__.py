"""The summary's section on groups."""
