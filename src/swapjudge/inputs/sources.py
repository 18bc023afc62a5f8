"""The files and tables that a user's arguments stand for."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from swapjudge.inputs.files import SUFFIXES, split_name
from swapjudge.inputs.problems import Problems, printable
from swapjudge.inputs.rows import Source, path_of, source_name


class Given(NamedTuple):
    source: Source
    name: str
    model: str
    """Whose answers these are, if the rows do not say."""
    in_folder: bool = False


def expand(sources: Sequence[Source], questions: Source | None, problems: Problems) -> list[Given]:
    """Each folder gives way to its data files, and those of the folders directly in it.

    A file counts once however often it is named, and the file of `questions` is left out.
    """
    found = []
    for number, source in enumerate(sources, 1):
        path = path_of(source)
        if path is None:
            table = f"table {number}" if len(sources) > 1 else "table"
            found.append(Given(source, table, table))
        elif str(path) == "-":
            found.append(Given(path, source_name(path), source_name(path)))
        elif not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on too long a name
            found.append(Given(path, str(path), split_name(path)[0]))
        elif files := sorted(_data_files(path)):
            found += [Given(file, str(file), split_name(file)[0], True) for file in files]
        else:
            problems.add(str(path), f"holds no file that ends in {', '.join(SUFFIXES)}")
    distinct = {_identity(given.source): given for given in found}
    found = [given for key, given in distinct.items() if key != _identity(questions)]
    stems = Counter(given.model for given in found if not holds_references(given))
    return [_named(given, by_folder=stems[given.model] > 1) for given in found]


def _identity(source: Source | None) -> object:
    path = None if source is None else path_of(source)
    return object() if path is None else os.path.realpath(path)


def _data_files(folder: Path) -> Iterator[Path]:
    for path in [*folder.glob("*"), *folder.glob("*/*")]:
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        in_run_folder = (path.parent / "run.json").exists()
        if split_name(path)[1] and path.is_file() and not (hidden or in_run_folder):
            yield path


def _named(given: Given, *, by_folder: bool) -> Given:
    """Files of one name, such as one/outputs.json and two/outputs.json, go by their folders."""
    path = path_of(given.source)
    if by_folder and path:
        return given._replace(model=printable(path.absolute().parent.name))
    return given._replace(model=printable(given.model))


def holds_references(given: Given) -> bool:
    """MT-Bench tells reference answers from other answers only by their folder."""
    path = path_of(given.source)
    return path is not None and path.parent.name == "reference_answer"
