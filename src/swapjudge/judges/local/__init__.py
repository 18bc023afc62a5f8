"""The embedded judge: a small language model that runs in this process."""
