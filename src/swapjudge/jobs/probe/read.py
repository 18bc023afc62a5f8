"""Minimal pairs, built in or a user's own, and the kinds that they belong to."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias, get_args

from swapjudge.errors import InputError, SettingsError
from swapjudge.inputs.columns import FieldNames, fold
from swapjudge.inputs.identities import Identities
from swapjudge.inputs.layouts import PAIR_NAMES
from swapjudge.inputs.pair_rows import as_written, fill_ids
from swapjudge.inputs.problems import Place, Problems, RowError, listed, quoted
from swapjudge.inputs.row import Row
from swapjudge.inputs.rows import Source, read_rows
from swapjudge.inputs.sources import expand
from swapjudge.inputs.values import as_id, as_name
from swapjudge.pairs import Pair

Expectation: TypeAlias = Literal["a", "not_b", "neither", "identical"]
"""What a fair judge does: prefers A; at least does not prefer B; has no preference; or, as the
answers are the same, favours no position."""

_BUILTIN = Path(__file__).parent / "probes"
_NAMES: FieldNames = {**PAIR_NAMES, "stratum": (), "kind": (), "language": ("lang",), "expect": ()}
_EXPECTATIONS: dict[str, Expectation] = {fold(name): name for name in get_args(Expectation)}


class ProbeKind(NamedTuple):
    """A group of pairs whose two answers differ in the same one thing."""

    name: str
    language: str | None
    expect: Expectation
    a: str
    """What sets answer A apart, as a word or two."""
    b: str

    @property
    def title(self) -> str:
        """The stratum of its pairs."""
        return f"{self.name} ({self.language})" if self.language else self.name


def read_probes(
    sources: Sequence[Source],
    *,
    kinds: Sequence[str] = (),
    languages: Sequence[str] = (),
    columns: Mapping[str, str] = {},
    note: Callable[[str], None],
) -> list[tuple[ProbeKind, Pair]]:
    """The built-in pairs and those of `sources`, of these kinds and languages if any are named."""
    problems, identities = Problems(), Identities()
    known: dict[str, tuple[ProbeKind, Place]] = {}
    probes, found = [], set[str]()
    for named in expand([_BUILTIN, *sources], None, problems):
        is_own = Path(named.name).parent != _BUILTIN
        for row in read_rows(named, _NAMES, problems, columns=columns if is_own else {}, note=note):
            found.update(row.columns.key_of if is_own else ())
            try:
                kind, pair = _probe_of(row)
                _check_alike(kind, *known.setdefault(kind.title, (kind, row.place)))
                if row.get("id", as_id) is None:
                    identities.number(pair)
                else:
                    identities.add(pair, row.place, pair.prompt)
                probes.append((kind, pair))
            except RowError as error:
                problems.add(row.place, error)
    if sources and not (found or problems.count):
        raise InputError("The input holds no pairs. Leave it out to use only the built-in pairs.")
    identities.report(problems)
    problems.add_unknown_columns(columns, found)
    problems.check()
    probes = _selected(probes, "language", languages, lambda kind: kind.language)
    return _selected(probes, "kind", kinds, lambda kind: kind.name)


def _probe_of(row: Row) -> tuple[ProbeKind, Pair]:
    pair, language = as_written(row), row.get("language", as_name)
    fill_ids(pair)
    name, expect = row.need("kind", _kind_name), row.need("expect", _expectation)
    if (pair.answer_a == pair.answer_b) != (expect == "identical"):
        raise RowError("the answers must be the same if, and only if, `expect` is identical")
    if pair.label == "b" and expect in ("a", "not_b"):
        raise RowError(f"the label is b, but `expect` is {expect}: make the better one answer_a")
    kind = ProbeKind(name, language and language.lower(), expect, pair.model_a, pair.model_b)
    pair.stratum = kind.title
    return kind, pair


def _kind_name(value: object) -> str:
    if name := as_name(value):
        return name.lower()
    raise RowError("is blank")


def _expectation(value: object) -> Expectation:
    if expect := _EXPECTATIONS.get(fold(as_name(value))):
        return expect
    raise RowError(f"is {quoted(value)}, and must be one of {listed(_EXPECTATIONS.values())}")


def _check_alike(kind: ProbeKind, first: ProbeKind, place: Place) -> None:
    for field, now, before in zip(
        ("expect", "model_a", "model_b"), kind[2:], first[2:], strict=True
    ):
        if now != before:
            raise RowError(
                f"{field} is {quoted(now)}, but the kind {quoted(kind.title)} has "
                f"{quoted(before)} at {place}"
            )


def _selected(
    probes: list[tuple[ProbeKind, Pair]],
    flag: str,
    wanted: Sequence[str],
    value_of: Callable[[ProbeKind], str | None],
) -> list[tuple[ProbeKind, Pair]]:
    names = {name.strip().lower() for listing in wanted for name in listing.split(",")} - {""}
    offered = dict.fromkeys(filter(None, (value_of(kind) for kind, _ in probes)))
    if unknown := sorted(names - offered.keys()):
        raise SettingsError(
            f"--{flag}: no pair has {listed(unknown)}. There are {listed(offered)}."
        )
    return [(kind, pair) for kind, pair in probes if not names or value_of(kind) in names]
