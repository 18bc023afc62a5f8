"""The files and tables that a user's arguments stand for."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from swapjudge.inputs.files import SUFFIXES, split_name
from swapjudge.inputs.generated import answers_in
from swapjudge.inputs.problems import Problems, printable
from swapjudge.inputs.rows import NamedSource, Source, path_of, source_name
from swapjudge.inputs.values import composed
from swapjudge.inputs.workbook import WORKBOOK_SUFFIXES

_REFERENCES = "reference_answer"
# Some forks of MT-Bench give each model a folder of its own within these two.
_PATTERNS = ("*", "*/*", "model_answer/*/*", f"{_REFERENCES}/*/*")


def expand(
    sources: Sequence[Source], questions: Source | None, problems: Problems
) -> list[NamedSource]:
    """Each folder gives way to its data files, and those of the folders directly in it.

    A folder of `generate` stands for its answers.
    A file counts once however often it is named, and the file of `questions` is left out.
    """
    found = []
    for number, source in enumerate(sources, 1):
        path = path_of(source)
        if path is None:
            table = f"table {number}" if len(sources) > 1 else "table"
            found.append(NamedSource(source, table, table))
        elif str(path) == "-":
            found.append(NamedSource(path, source_name(path), source_name(path)))
        elif not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on too long a name
            found.append(NamedSource(path, str(path), split_name(path)[0]))
        else:
            found += _in_folder(path, problems)
    distinct = {_identity(named.source): named for named in found}
    found = [named for key, named in distinct.items() if key != _identity(questions)]
    stems = Counter(named.model for named in found if not holds_references(named))
    return [_with_model(named, by_folder=stems[named.model] > 1) for named in found]


def _in_folder(folder: Path, problems: Problems) -> list[NamedSource]:
    before = problems.count
    if found := _generated(folder, problems):
        return found
    if problems.count == before:
        for manifest in sorted(folder.glob("[!.]*/run.json")):
            found += _generated(manifest.parent, problems)
        for file in sorted(_data_files(folder)):
            found.append(NamedSource(file, str(file), split_name(file)[0], True))
    if not found and problems.count == before:
        problems.add(str(folder), f"holds no file that ends in {', '.join(SUFFIXES)}")
    return found


def _generated(folder: Path, problems: Problems) -> list[NamedSource]:
    file = answers_in(folder, problems)
    return [NamedSource(file, str(file), folder.resolve().name)] if file else []


def _identity(source: Source | None) -> object:
    path = None if source is None else path_of(source)
    return object() if path is None else os.path.realpath(path)


def _data_files(folder: Path) -> Iterator[Path]:
    paths = [path for pattern in _PATTERNS for path in folder.glob(pattern)]
    names = {path: split_name(path) for path in paths}
    stems = {
        (p.parent, stem) for p, (stem, end) in names.items() if end not in ("", *WORKBOOK_SUFFIXES)
    }
    for path, (stem, suffix) in names.items():
        # Excel marks a workbook that is open with a file whose name starts with ~$.
        hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        in_run_folder = (path.parent / "run.json").exists()
        is_copy = suffix in WORKBOOK_SUFFIXES and (path.parent, stem) in stems
        if suffix and path.is_file() and not (hidden or in_run_folder or is_copy):
            yield path


def _with_model(named: NamedSource, *, by_folder: bool) -> NamedSource:
    """Files of one name, such as one/outputs.json and two/outputs.json, go by their folders."""
    path = path_of(named.source)
    model = path.absolute().parent.name if by_folder and path else named.model
    return named._replace(model=printable(composed(model)))


def holds_references(named: NamedSource) -> bool:
    """MT-Bench tells reference answers from other answers only by their folder."""
    path = path_of(named.source)
    return path is not None and _REFERENCES in (path.parent.name, path.parent.parent.name)


def may_hold_questions(named: NamedSource) -> bool:
    return named.model.lower().startswith(("question", "prompts"))
