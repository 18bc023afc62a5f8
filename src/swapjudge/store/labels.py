"""labels/stored.jsonl: the labels that people gave. Nothing can make them again."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from filelock import FileLock
from pydantic import AwareDatetime, BaseModel, ValidationError

from swapjudge.errors import SettingsError
from swapjudge.pairs import Side
from swapjudge.store.folder import RunFolder
from swapjudge.store.lines import write_lines

TIE, SKIP = "tie", "skip"
_SECONDS_FOR_LOCK = 60


class StoredLabel(BaseModel, frozen=True, defer_build=True):
    """One person's choice on one set of texts."""

    person: str
    texts: str
    """The `texts_key` of what they chose on."""
    columns: tuple[str, ...] = ()
    """The shown columns that the key covers."""
    choice: str
    """The better answer's key, TIE or SKIP."""
    time: AwareDatetime
    drawn_from: int | None = None
    """The pairs in the input when `swapjudge label` drew this one. None if it did not."""
    sheet: str | None = None
    """A hash of the spreadsheet that it came from."""
    rows: tuple[str, ...] = ()
    """Hashes of the rows that gave it there. Several pairs may have the same texts."""


class Vote(NamedTuple):
    """A stored label, on a row that has its texts."""

    side: Side | None
    """None for a skip."""
    label: StoredLabel


class Votes(NamedTuple):
    """A folder's stored labels, as they apply to one table of pairs."""

    stored: Sequence[StoredLabel]
    by_row: Mapping[int, Mapping[str, Vote]]
    """Each person's."""
    lapsed: int
    """Labels whose texts are in no row."""

    def joint(self) -> dict[int, Side]:
        sides = (
            (row, [vote.side for vote in votes.values() if vote.side])
            for row, votes in self.by_row.items()
        )
        return {row: joint_label(given) for row, given in sides if given}

    def is_drawn(self, row: int) -> bool:
        """Someone has labelled or skipped it on a page."""
        return any(vote.label.drawn_from for vote in self.by_row.get(row, {}).values())


def joint_label(sides: Sequence[Side]) -> Side:
    """The one given most often, or a tie if there is no such one."""
    (side, most), *others = Counter(sides).most_common()
    return "tie" if others and others[0][1] == most else side


def read_labels(folder: RunFolder) -> list[StoredLabel]:
    try:
        lines = folder.labels.read_bytes().splitlines()
    except (FileNotFoundError, NotADirectoryError):
        return []
    labels = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                labels.append(StoredLabel.model_validate_json(line))
        except ValidationError as error:
            raise SettingsError(
                f"{folder.labels}, line {number}, is damaged ({first_fault(error)}). Remove that "
                "line, and give its file to `swapjudge report --labels` again."
            ) from None
    return labels


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return ": ".join([*(str(part)[:40] for part in fault["loc"]), fault["msg"]])


@contextmanager
def changing_labels(folder: RunFolder) -> Iterator[dict[tuple[str, str], StoredLabel]]:
    """The labels by person and texts, to change in place. They are then written whole.

    The lock is their own, so that a run need not end first.
    """
    try:
        folder.labels.parent.mkdir(exist_ok=True)
        with FileLock(folder.labels.with_name(".lock"), timeout=_SECONDS_FOR_LOCK):
            labels = {(label.person, label.texts): label for label in read_labels(folder)}
            yield labels
            lines = (labels[key] for key in sorted(labels))
            write_lines(
                folder.labels, (one.model_dump(mode="json", exclude_defaults=True) for one in lines)
            )
    except OSError as error:
        raise SettingsError(f"The labels cannot be stored in {folder.labels}: {error}") from None
