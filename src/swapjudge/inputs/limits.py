"""The limits on input. Sizes count bytes after decompression."""

MAX_LINE = 16 * 2**20
MAX_DOCUMENT = 256 * 2**20
MAX_NESTING = 64
MAX_NAME = 1000
MAX_ALL_AGAINST_ALL = 2_000_000
"""Pairs that answer files may make without a baseline. More take minutes just to list."""
TELLING_ROWS = 20
"""A file's first rows decide how it is read. One would not do, as it may lack a field."""
DESCRIBED_FILES = 12
"""Files that get a note of their columns. More would push the other notes off the screen."""

LINE_TOO_LONG = f"is longer than the limit of {MAX_LINE >> 20} MiB"
TOO_DEEP = f"is nested deeper than the limit of {MAX_NESTING} levels"
