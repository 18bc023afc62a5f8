"""results.jsonl: a line for each finished pair, streamed in a run and put in order at its end."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

import orjson
from pydantic import BaseModel, ConfigDict

from swapjudge.calls import Verdict
from swapjudge.evidence import Ints
from swapjudge.pairs import Side
from swapjudge.runs.comparison import Comparison, pass_of
from swapjudge.store.folder import replacing
from swapjudge.store.journal import end_last_line
from swapjudge.store.settled import Failure
from swapjudge.swap import Outcome, Pass, outcome_of, pass_winner, winner_of

_PICKS = {Pass.FIRST: "first", Pass.SECOND: "second", Pass.TIE: "tie"}


class PassResult(BaseModel):
    first: Literal["a", "b"]
    """Whose answer was shown first."""
    pick: Literal["first", "second", "tie"] | None
    winner: Side | None
    key: str
    """The call's key in calls.jsonl, which holds the raw reply."""
    probability: float | None = None
    strong: bool = False
    problem: str | None = None


class PairResult(BaseModel):
    """A line of results.jsonl. The input's other fields are attributes too."""

    model_config = ConfigDict(extra="allow")

    id: str
    prompt_id: str
    model_a: str
    model_b: str
    stratum: str | None
    outcome: str
    winner: Side | None
    passes: list[PassResult]
    label: Side | None
    flagged: bool


def result_of(comparison: Comparison, row: int, keys: Sequence[bytes]) -> dict[str, Any]:
    """`keys` are those of the row's planned passes."""
    table, settled = comparison.table, comparison.stored.ledger.settled
    states, passes = [Pass.UNPLANNED] * 2, []
    for order, key in zip(comparison.planned(row), keys, strict=True):
        states[order], described = _pass(order, settled.get(key))
        passes.append(described | {"key": key.hex()})
    outcome, winner = ("identical", "tie") if table.identical[row] else _decided(*states)
    result = {
        "id": table.ids[row],
        "prompt_id": table.prompt_ids[row],
        "model_a": table.models_a[row],
        "model_b": table.models_b[row],
        "stratum": table.strata[row],
        "outcome": outcome,
        "winner": winner,
        "passes": passes,
        "label": table.labels[row],
        "flagged": bool(table.flagged[row]),
    }
    extra = comparison.text(table.hashes(row).extra) if table.has_extra(row) else {}
    for name, value in extra.items():
        while name in result:
            name = f"input_{name}"
        result[name] = value
    return result


@lru_cache(maxsize=256)
def _pass(order: int, state: Verdict | Failure | None) -> tuple[Pass, dict[str, Any]]:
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
    return stands, described


@cache
def _decided(ab: Pass, ba: Pass) -> tuple[str, str | None]:
    return outcome_of(ab, ba).name.lower(), winner_of(ab, ba)


class LineStream:
    """Lines gather here, and another thread appends them. The journal can always remake them."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: list[bytes] = []
        end_last_line(path)

    def append(self, result: dict[str, Any]) -> None:
        self._lines.append(orjson.dumps(result, option=orjson.OPT_APPEND_NEWLINE))

    def flush(self) -> None:
        if lines := self._lines[:]:
            del self._lines[: len(lines)]
            with suppress(OSError), self._path.open("ab") as file:
                file.write(b"".join(lines))


class ResultStream(LineStream):
    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison.stored.folder.results)
        self._comparison = comparison

    def add(self, row: int, keys: Sequence[bytes]) -> str:
        """Returns the pair's outcome."""
        result = result_of(self._comparison, row, keys)
        outcome: str = result["outcome"]
        if outcome != "pending":
            self.append(result)
        return outcome


def write_results(comparison: Comparison, outcomes: Ints) -> None:
    with replacing(comparison.stored.folder.results) as file:
        for row, outcome in enumerate(outcomes.tolist()):
            if outcome != Outcome.PENDING:
                result = result_of(comparison, row, comparison.keys(row, comparison.planned(row)))
                file.write(orjson.dumps(result, option=orjson.OPT_APPEND_NEWLINE))
