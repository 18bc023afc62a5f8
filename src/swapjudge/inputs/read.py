"""Users' sources to pairs."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from swapjudge.inputs.identities import Identities
from swapjudge.inputs.layouts import NAMES
from swapjudge.inputs.pair_rows import pair_of
from swapjudge.inputs.problems import Problems, RowError
from swapjudge.inputs.rows import Source, read_rows
from swapjudge.pairs import Pair


def read_pairs(
    sources: Sequence[Source],
    *,
    baseline: str | None = None,
    questions: Source | None = None,
    columns: Mapping[str, str] = {},
    skip_unmatched: bool = False,
    note: Callable[[str], None],
) -> Iterator[Pair]:
    if baseline or questions or skip_unmatched:
        raise NotImplementedError("answer files")
    problems, identities = Problems(), Identities()
    for source in sources:
        for row in read_rows(source, NAMES, problems, columns=columns, note=note):
            try:
                pair = pair_of(row)
                identities.add(pair, row)
                yield pair
            except RowError as error:
                problems.add(row.place, error)
    identities.report(problems)
    problems.check()
