"""`report --labels`: checks people's files, and stores their labels in the run folder."""

from collections.abc import Callable, Sequence
from pathlib import Path

from swapjudge.analysis.label.opening import open_panel, whole_input
from swapjudge.analysis.label.saved_file import saved_labels
from swapjudge.analysis.label.sheet import SheetReader
from swapjudge.inputs.columns import fold
from swapjudge.inputs.problems import FileError, Problems, printable, quoted
from swapjudge.keywords import PathLike
from swapjudge.report.text import count, names
from swapjudge.runner.progress import Progress
from swapjudge.store.folder import RunFolder
from swapjudge.store.label_keys import votes_on
from swapjudge.store.labels import StoredLabel, changing_labels, read_labels
from swapjudge.store.table import PairTable

_Stored = dict[tuple[str, str], StoredLabel]
_CHANGED, _OUTDATED = "changed", "left as a newer file has them"
_LAPSED = "left out, since their texts have changed after they were first stored"


def store_labels(folder: PathLike, files: Sequence[Path]) -> None:
    """Stores all of the files or, if one is at fault, none."""
    note = Progress(quiet=False).note
    with open_panel(folder) as panel:
        given = _read(files, whole_input(panel), note)
    with changing_labels(RunFolder(folder)) as stored:
        notes = [
            f"{path}: {_merge(labels, stored, were_stored=path.is_dir())}"
            for path, labels in given.items()
        ]
    for line in notes:
        note(printable(line))


def _read(
    files: Sequence[Path], table: PairTable, note: Callable[[str], None]
) -> dict[Path, list[StoredLabel]]:
    problems = Problems()
    sheets, given = SheetReader(table, problems, note), {}
    unnamed: dict[str, Path] = {}
    for path in dict.fromkeys(file.expanduser() for file in files):
        faults = problems.count
        try:
            labels = read_labels(RunFolder(path)) if path.is_dir() else saved_labels(path)
        except (FileError, OSError) as error:
            problems.add(str(path), getattr(error, "strerror", None) or error)
            continue
        person = None
        if labels is None:
            labels, person = sheets.read(path)
        elif labels and not votes_on(table, labels).by_row:
            cause = "They were given on other pairs, or the texts have changed since"
            problems.add(str(path), f"none of its labels is for a pair of this run. {cause}")
        if not labels and problems.count == faults:
            problems.add(str(path), "holds no label")
        given[path] = labels
        if person and labels:
            other = unnamed.setdefault(fold(person), path)
            if given[other][0].sheet != labels[0].sheet:
                cause = "A sheet's name says who labelled: rename one, or add a column `person`"
                problems.add(str(path), f"has the same name as {other}. {cause}")
    problems.check()
    return given


def _merge(labels: list[StoredLabel], stored: _Stored, *, were_stored: bool) -> str:
    """A person's newer label takes the place of their older one. Returns what happened.

    Labels that `were_stored` in another run are tied to their texts, even those from a sheet.
    """
    spelling = {fold(person): person for person, _ in stored}
    people = {spelling.setdefault(fold(label.person), label.person) for label in labels}
    sheet = None if were_stored else labels[0].sheet
    same = {old.person for old in stored.values() if sheet and old.sheet == sheet}
    if same and not same & people:
        return (
            f"it has the very labels of {names(sorted(same))}, so it is taken for a copy. If "
            "another person gave them, say so in a column `person`."
        )
    known_rows = {(old.person, row) for old in stored.values() for row in old.rows}
    counts = dict.fromkeys((_CHANGED, _OUTDATED, _LAPSED), 0)
    new = 0
    for label in labels:
        person = spelling[fold(label.person)]
        old = stored.get((person, label.texts))
        # A sheet holds no texts, so an unchanged row is still about those that it was first for.
        if sheet and not old and all((person, row) in known_rows for row in label.rows):
            counts[_LAPSED] += 1
        elif old and label.rows and label.rows == old.rows:
            continue
        elif old and not sheet and old.time > label.time:
            counts[_OUTDATED] += old.choice != label.choice
        else:
            new += old is None
            counts[_CHANGED] += old is not None and old.choice != label.choice
            kept = {"person": person, "drawn_from": (old and old.drawn_from) or label.drawn_from}
            stored[person, label.texts] = label.model_copy(update=kept)
    whose = quoted(people.pop()) if len(people) == 1 else f"{len(people):,} people"
    rest = "".join(f", {n:,} {what}" for what, n in counts.items() if n)
    return f"{count(len(labels), 'choice')} of {whose}: {new:,} new{rest}." + (
        " To label changed texts in a sheet, give another name in a column `person`."
        * bool(counts[_LAPSED])
    )
