"""A page in a file that the user names."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from swapjudge.errors import SettingsError
from swapjudge.store.folder import replacing


def _html(path: Path) -> Path:
    """The ending also keeps a slip from overwriting a run's journal or an input file."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError("it takes a page, whose name ends in .html")
    return path.expanduser()


PageFile = Annotated[Path, AfterValidator(_html)]


def write_page(pieces: list[bytes], path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.writelines(pieces)
    except OSError as error:
        raise SettingsError(f"{path} cannot be written: {error.strerror}.") from None
