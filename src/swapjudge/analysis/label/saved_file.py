"""The file that the labelling page saves."""

import codecs
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, PositiveInt, StringConstraints, ValidationError

from swapjudge.inputs.limits import MAX_LINE, MAX_NAME
from swapjudge.inputs.problems import FileError
from swapjudge.store.labels import StoredLabel, first_fault

_HEAD = 4096  # bytes that tell the kind of a file
_Key = Annotated[str, StringConstraints(pattern="^[0-9a-f]{16}$")]
_Choice = Annotated[str, StringConstraints(pattern="^([0-9a-f]{16}|tie|skip)$")]
_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME)]


class _SavedFile(BaseModel, defer_build=True):
    swapjudge_labels: Literal[1]
    person: _Name
    saved: AwareDatetime
    drawn_from: PositiveInt
    columns: tuple[str, ...]
    labels: dict[_Key, _Choice]


def saved_labels(path: Path) -> list[StoredLabel] | None:
    """None for any other kind of file. Raises `FileError` or `OSError`."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        head = file.read(_HEAD).removeprefix(codecs.BOM_UTF8).lstrip()
        if head.lower().startswith(b"<!doctype html"):
            raise FileError('is a page. Give the file that its button "Save labels" writes')
        if b'"swapjudge_labels"' not in head:
            return None
        rest = file.read(MAX_LINE + 1)
    if len(rest) > MAX_LINE:
        raise FileError(f"is larger than the limit of {MAX_LINE >> 20} MiB for saved labels")
    try:
        saved = _SavedFile.model_validate_json(head + rest)
    except ValidationError as error:
        raise FileError(
            f"is not as the page saved it ({first_fault(error)}). Save it again from the page"
        ) from None
    return [
        StoredLabel(
            person=saved.person,
            texts=texts,
            columns=saved.columns,
            choice=choice,
            time=saved.saved,
            drawn_from=saved.drawn_from,
        )
        for texts, choice in saved.labels.items()
    ]
