"""The run folder: manifest, inputs, journal and lock."""
