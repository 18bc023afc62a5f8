"""The command line: a thin layer over the jobs."""

from swapjudge.cli.entry import main

__all__ = ["main"]
