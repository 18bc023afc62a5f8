"""Which pairs report.html shows, with their texts and the judge's raw replies."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from swapjudge.calls import Failure, Verdict
from swapjudge.errors import SettingsError
from swapjudge.evidence import Evidence, Ints
from swapjudge.jobs.common.pair_items import PairItems, pass_of
from swapjudge.jobs.common.panel import Panel
from swapjudge.pairs import Text
from swapjudge.report.html.browser import Browser, excerpt, packed
from swapjudge.report.text import name, plain
from swapjudge.store.replies import ReplyIndex
from swapjudge.store.table import ABSENT
from swapjudge.swap import Outcome

MAX_PAIRS = 5000  # so that the page opens and searches at once
ALLOWANCE = 6_000_000  # bytes of the page
_TEXTS_IN_A_PAIR = 6  # the prompt, the reference, two answers and two replies
_SHORTEST_CUT = 4000  # characters
_BLOCK = 20_000  # rows sorted at a time, to spare memory
_FLIPS = (Outcome.FIRST, Outcome.SECOND)
_FLIP_SHARE = 8  # times the places of another outcome, as flips are what a reader looks for
_SHARES = np.array([_FLIP_SHARE if outcome in _FLIPS else 1 for outcome in Outcome])


def browser_of_panels(panels: Sequence[Panel]) -> Browser:
    return browser_of(panels[0].members[0].items, panels[0].evidence)


def browser_of(items: PairItems, evidence: Evidence) -> Browser:
    outcomes, rows = evidence.outcomes, _chosen(evidence)
    shown: dict[int, str] = {}
    room = ALLOWANCE
    for row, described in zip(rows, described_pairs(items, rows, ALLOWANCE), strict=True):
        pair = packed(described | {"outcome": Outcome(outcomes[row]).name.lower()})
        room -= len(pair)
        if room < 0:
            break
        shown[row] = pair
    listed = sorted(shown, key=lambda row: (_place(int(outcomes[row])), row))
    totals = {o.name.lower(): int((outcomes == o.value).sum()) for o in Outcome if o != o.PENDING}
    return Browser([shown[row] for row in listed], totals)


def described_pairs(items: PairItems, rows: Sequence[int], room: int) -> Iterator[dict[str, Any]]:
    """Each row's texts and passes, with long texts cut so that all may fit in `room` bytes."""
    keys = {row: items.keys(row, items.planned(row)) for row in rows}
    index = ReplyIndex(items.stored.folder, [key for both in keys.values() for key in both])

    def replies(key: bytes, verdict: Verdict) -> str | None:
        """A call that was sent again has several, of which one gave the verdict."""
        read = items.totals.prompt.read
        return next((r.text for r in index.latest_first(key) if read(r, 2) == verdict), None)

    texts = (_TEXTS_IN_A_PAIR + len(items.totals.prompt.spec.columns)) * len(rows)
    limit = max(_SHORTEST_CUT, room // (texts or 1))
    for row in rows:
        passes: list[dict[str, Any] | None] = [None, None]
        for order, key in zip(items.planned(row), keys[row], strict=True):
            passes[order] = _pass(items.stored.ledger.states.get(key), key, replies, limit)
        yield {**_pair(items, row, limit), "passes": passes}


def _place(outcome: int) -> int:
    return 0 if outcome in _FLIPS else 1 if outcome == Outcome.PARTIAL else 2


def _chosen(evidence: Evidence) -> list[int]:
    """Finished rows, the most wanted first. A block at a time, to spare memory."""
    rows: Ints = np.empty(0, dtype=np.int64)
    for start in range(0, len(evidence), _BLOCK):
        finished = np.flatnonzero(evidence.outcomes[start : start + _BLOCK] != Outcome.PENDING)
        rows = _in_turns(np.concatenate([rows, start + finished]), evidence)[:MAX_PAIRS]
    return list(map(int, rows))


def _in_turns(rows: Ints, evidence: Evidence) -> Ints:
    """Outcomes take turns, flips the most often; within an outcome, so do strata."""
    rows = rows[np.argsort(rows * 2654435761 % 2**32)]  # spread over the input, however sorted
    cells = evidence.stratum[rows] * len(Outcome) + evidence.outcomes[rows]
    rows = rows[np.argsort(_earlier_alike(cells), kind="stable")]
    outcomes = evidence.outcomes[rows]
    turns = _earlier_alike(outcomes) / _SHARES[outcomes]
    by_turn = np.argsort(turns, kind="stable")
    rows, turns = rows[by_turn], turns[by_turn]
    # A stratum without flips would otherwise wait long for its first pair.
    firsts = np.flatnonzero(_earlier_alike(evidence.stratum[rows]) == 0)
    turns[firsts] = np.minimum(turns[firsts], np.arange(len(firsts)) / _FLIP_SHARE)
    in_turns: Ints = rows[np.argsort(turns, kind="stable")]
    return in_turns


def _earlier_alike(values: Ints) -> Ints:
    """For each value, how many equal ones come before it."""
    order = np.argsort(values, kind="stable")
    counts = np.empty_like(order)
    counts[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return counts


def _pair(items: PairItems, row: int, limit: int) -> dict[str, Any]:
    table, hashes = items.table, items.table.hashes(row)
    prompt, a, b, reference = (excerpt(_text(items, text), limit) for text in hashes[:4])
    columns = items.totals.prompt.spec.columns
    shown = zip(columns, table.shown(row, columns), strict=True)
    return {
        "id": plain(table.ids[row], 200),
        "models": (name(table.models_a[row]), name(table.models_b[row])),
        "stratum": name(table.strata[row]),
        "label": table.labels[row],
        "flagged": table.flagged[row],
        "prompt": prompt,
        "reference": reference,
        "shown": [(name(c), excerpt(_text(items, t), limit)) for c, t in shown if t != ABSENT],
        "answers": (a, b),
    }


def _text(items: PairItems, digest: bytes) -> Text | None:
    """The figures need no text, so a lost one must not cost the report."""
    with suppress(SettingsError):
        text: Text | None = items.text(digest)
        return text
    return None


def _pass(
    state: Verdict | Failure | None,
    key: bytes,
    replies: Callable[[bytes, Verdict], str | None],
    limit: int,
) -> dict[str, Any]:
    described: dict[str, Any] = {"pick": pass_of(state).name.lower()}
    if isinstance(state, Failure):
        described["problem"] = plain(state.message)
    elif state:
        details = {"problem": state.problem, "probability": state.probability}
        described |= {key: value for key, value in details.items() if value is not None}
        described["reply"] = excerpt(replies(key, state), limit)
    return described
