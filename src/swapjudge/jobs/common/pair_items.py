"""A table of pairs as one judge sees it: each pair's calls, its result, and the evidence."""

import struct
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import chain, compress
from typing import Any, TypeVar

import numpy as np

from swapjudge.calls import Failure, Question, Verdict
from swapjudge.evidence import Bools, Evidence, Ints
from swapjudge.flows import Ask
from swapjudge.pairs import DIGEST_SIZE, digest
from swapjudge.stats.style import MARKUP_KINDS, markup_counts
from swapjudge.store.lines import add_input_columns
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import ABSENT, BOTH, Orders, PairTable
from swapjudge.swap import Outcome, Pass, outcome_of, pass_winner, winner_of

_LABEL_SCORES = {"a": 1.0, "b": 0.0, "tie": 0.5, None: np.nan}
T = TypeVar("T")
_PICKS = {Pass.FIRST: "first", Pass.SECOND: "second", Pass.TIE: "tie"}
_TWO_KEYS = struct.Struct(f"{DIGEST_SIZE}s" * 2)
_IS_PLANNED = {each: bytes([0 in each, 1 in each]) for each in [(), (0,), (1,), BOTH, (1, 0)]}
_NUMBERS = [("pass", np.int8), ("probability", float), ("strong", bool)]
_REMEMBERED = 2**16  # answers; a baseline's come up once for each candidate


class PairItems:
    """Gives the calls of each pair for one judge, and what their verdicts add up to."""

    def __init__(self, stored: StoredRun, table: PairTable, judge: int = 0) -> None:
        self.stored = stored
        self.table = table
        self.judge = judge
        self.totals = stored.ledger.judges[judge]
        self._salt = self.totals.judge.fingerprint.encode()
        self._prompt = self.totals.prompt
        self._uses_reference = self._prompt.uses_reference
        self._columns = self._prompt.spec.columns
        self._packed_keys = bytearray()

    def planned(self, row: int) -> Orders:
        return () if self.table.identical[row] else self.table.orders[row]

    def ask(self, row: int) -> Ask:
        return Ask(self.judge, row, self.planned(row))

    def keys(self, row: int, orders: Orders) -> list[bytes]:
        if not self._packed_keys:
            return self.hashed_keys(row, orders)
        both = _TWO_KEYS.unpack_from(self._packed_keys, row * _TWO_KEYS.size)
        return list(both) if orders == BOTH else [both[order] for order in orders]

    def pack_keys(self) -> None:
        """Hashes each call once, for a job that goes over them all several times.

        The table may then gain or lose no row.
        """
        for row in range(len(self.table)):
            self._packed_keys += b"".join(self.hashed_keys(row, BOTH))

    def hashed_keys(self, row: int, orders: Orders) -> list[bytes]:
        """The judge, its prompt and the texts decide the messages, so their hashes stand for them.

        That spares rendering every call again on a resume or for a report.
        """
        table = self.table
        prompt, a, b, reference, _ = table.plain_hashes(row)
        shared = self._salt + prompt + (reference if self._uses_reference else ABSENT)
        if self._columns:
            shared += b"".join(table.shown(row, self._columns))
        return [digest(shared + b + a if order else shared + a + b) for order in orders]

    def lacking(self, is_due: Callable[[bytes], bool]) -> Bools:
        """For each row, whether one of its planned calls is due."""
        due, keys = self._planned_calls()
        due[due] = np.fromiter(map(is_due, keys), dtype=bool)
        lacking: Bools = due[:, 0] | due[:, 1]
        return lacking

    def _planned_calls(self) -> tuple[Bools, Iterator[bytes]]:
        """For each row and order, whether it is planned; and the keys of those that are."""
        rows = range(len(self.table))
        flags = bytearray(chain.from_iterable(_IS_PLANNED[self.planned(row)] for row in rows))
        both: Iterator[Sequence[bytes]] = _TWO_KEYS.iter_unpack(self._packed_keys)
        if not self._packed_keys:
            both = (self.keys(row, BOTH) for row in rows)
        planned = np.array(flags, dtype=bool).reshape(-1, 2)
        return planned, compress(chain.from_iterable(both), flags)

    def questions(self, row: int, orders: Orders) -> list[Question]:
        get, hashes = self.stored.texts.get, self.table.hashes(row)
        prompt, a, b = get(hashes.prompt), get(hashes.answer_a), get(hashes.answer_b)
        reference = self.text(hashes.reference) if self._uses_reference else None
        shown = [*map(self.text, self.table.shown(row, self._columns))] if self._columns else ()
        ask = self._prompt.question
        return [ask(prompt, (b, a) if order else (a, b), reference, shown) for order in orders]

    def text(self, name: bytes) -> Any:
        return None if name == ABSENT else self.stored.texts.get(name)

    def evidence(self, sequence: Ints | None = None) -> Evidence:
        """`sequence` is the order of work, which tells the identical pairs that were reached."""
        table, calls = self.table, self.stored.ledger.states
        planned, keys = self._planned_calls()
        found = np.fromiter(map(_as_numbers, map(calls.get, keys)), dtype=_NUMBERS)
        passes = np.full(planned.shape, Pass.UNPLANNED, dtype=np.int8)
        probability, strong = np.full(planned.shape, np.nan), np.zeros_like(planned)
        passes[planned], strong[planned] = found["pass"], found["strong"]
        probability[planned] = found["probability"]
        identical = np.array(table.identical, dtype=bool)
        if sequence is not None:
            passes[_unreached(identical, (passes == Pass.PENDING).any(axis=1), sequence)] = (
                Pass.PENDING
            )
        models, model = coded([*table.models_a, *table.models_b])
        strata, stratum = coded(table.strata)
        return Evidence(
            models=models,
            strata=strata,
            model=model.reshape(2, -1).T,
            stratum=stratum,
            cluster=_ranks(table.prompt_ids),
            passes=passes,
            probability=probability,
            strong=strong,
            identical=identical,
            label=np.array([_LABEL_SCORES[label] for label in table.labels]),
            length=np.array(table.lengths).reshape(-1, 2),
            flagged=np.array(table.flagged, dtype=bool),
        )


def problems_of(items: PairItems, evidence: Evidence) -> Counter[str]:
    ledger = items.stored.ledger
    troubled = [Pass.UNUSABLE, Pass.FAILED, *([Pass.PENDING] if ledger.errors else [])]
    problems: Counter[str] = Counter()
    for row, order in np.argwhere(np.isin(evidence.passes, troubled)).tolist():
        (key,) = items.keys(row, (order,))
        if problem := ledger.problem(key):
            problems[problem] += 1
    return problems


@lru_cache(maxsize=256)
def pass_of(state: Verdict | Failure | None) -> Pass:
    if state is None:
        return Pass.PENDING
    if isinstance(state, Failure):
        return Pass.FAILED
    if state.problem is not None:
        return Pass.UNUSABLE
    return Pass.TIE if state.tie else Pass.SECOND if state.option else Pass.FIRST


@lru_cache(maxsize=256)
def _as_numbers(state: Verdict | Failure | None) -> tuple[Pass, float, bool]:
    """Its pass, its probability, and whether it says "much better"."""
    if not isinstance(state, Verdict):
        return pass_of(state), np.nan, False
    probability = np.nan if state.probability is None else state.probability
    return pass_of(state), probability, state.strong


def _unreached(identical: Bools, pending: Bools, sequence: Ints) -> Ints:
    """An identical pair joins the sample with the pair after it, and so with the same chance."""
    asked = np.flatnonzero(~identical[sequence])
    places = np.flatnonzero(identical[sequence])
    if not len(asked):
        return asked
    following = asked[np.minimum(np.searchsorted(asked, places), len(asked) - 1)]
    return sequence[places[pending[sequence[following]]]]


def _ranks(names: Sequence[str]) -> Ints:
    """As `coded`, in a third of the memory where most are distinct."""
    return np.unique(np.array(names, dtype=object), return_inverse=True)[1].astype(np.int32)


def coded(values: Sequence[T]) -> tuple[list[T], Ints]:
    """Sorted, so that no figure depends on the order of the rows."""
    names = sorted(set(values), key=lambda name: (name is None, name))
    codes = {name: code for code, name in enumerate(names)}
    return names, np.fromiter(map(codes.__getitem__, values), dtype=np.int32, count=len(values))


def result_of(items: PairItems, row: int, **own: str | None) -> dict[str, Any]:
    """A pair's line in results.jsonl. `own` are further fields of the job's."""
    return line_of(items, row, passes_of(items, row)[1], **own)


def passes_of(items: PairItems, row: int) -> tuple[tuple[Pass, Pass], dict[str, Any]]:
    """Where each order stands, and the judge's part of the pair's line."""
    orders = items.planned(row)
    keys = items.keys(row, orders)
    states = map(items.stored.ledger.states.get, keys)
    stands, outcome, winner, lines = _shared_parts(items.table.identical[row], orders, *states)
    passes = [line | {"key": keys[n].hex()} for n, line in enumerate(lines)]
    return stands, {"outcome": outcome, "winner": winner, "passes": passes}


def line_of(
    items: PairItems, row: int, verdict: dict[str, Any], **own: str | None
) -> dict[str, Any]:
    table = items.table
    result = {
        "id": table.ids[row],
        "prompt_id": table.prompt_ids[row],
        "model_a": table.models_a[row],
        "model_b": table.models_b[row],
        "stratum": table.strata[row],
        **verdict,
        "label": table.labels[row],
        "flagged": bool(table.flagged[row]),
        **own,
    }
    if table.has_extra(row):
        add_input_columns(result, items.text(table.hashes(row).extra))
    return result


@lru_cache(maxsize=1024)
def _shared_parts(
    is_identical: int, orders: Orders, *states: Verdict | Failure | None
) -> tuple[tuple[Pass, Pass], str, str | None, list[dict[str, Any]]]:
    """The passes, outcome, winner and passes' lines, which many pairs have in common."""
    stands = dict(zip(orders, map(pass_of, states), strict=True))
    ab, ba = stands.get(0, Pass.UNPLANNED), stands.get(1, Pass.UNPLANNED)
    outcome, winner = ("identical", "tie") if is_identical else decided(ab, ba)
    return (ab, ba), outcome, winner, list(map(_pass_line, orders, states))


def _pass_line(order: int, state: Verdict | Failure | None) -> dict[str, Any]:
    stands = pass_of(state)
    described: dict[str, Any] = {
        "first": "b" if order else "a",
        "pick": _PICKS.get(stands),
        "winner": pass_winner(stands, b_first=bool(order)),
        "key": None,
    }
    if isinstance(state, Failure):
        described["problem"] = state.message
    elif state:
        if state.problem:
            described["problem"] = state.problem
        if state.probability is not None:
            described["probability"] = state.probability
        if state.strong:
            described["strong"] = True
    return described


@cache
def decided(ab: Pass, ba: Pass) -> tuple[str, str | None]:
    return outcome_of(ab, ba).name.lower(), winner_of(ab, ba)


def with_markup(evidence: Evidence, items: PairItems) -> Evidence:
    """For --style-control: each answer's markup, counted from the stored texts."""

    @lru_cache(_REMEMBERED)
    def counts(name: bytes) -> list[int]:
        text = items.text(name)
        if text is None:
            return [-1] * MARKUP_KINDS
        if not isinstance(text, str):
            text = "\n".join(turn["content"] for turn in text if turn["role"] == "assistant")
        return markup_counts(text)

    markup = np.full((len(evidence), 2, MARKUP_KINDS), -1, dtype=np.int32)
    for row in np.flatnonzero(evidence.outcomes != Outcome.PENDING).tolist():
        hashes = items.table.hashes(row)
        markup[row] = counts(hashes.answer_a), counts(hashes.answer_b)
    return replace(evidence, markup=markup)
