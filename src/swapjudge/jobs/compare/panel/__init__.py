"""Several judges and several criteria in one run."""
