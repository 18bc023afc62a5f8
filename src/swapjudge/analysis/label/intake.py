"""`report --labels`."""

from collections.abc import Sequence
from pathlib import Path

from swapjudge.keywords import PathLike


def store_labels(folder: PathLike, files: Sequence[Path]) -> None:
    raise NotImplementedError
