"""The changed pairs for the page of `diff --out`, with both runs' answers and replies."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from swapjudge.analysis.diff.changed import Changed
from swapjudge.analysis.diff.shared_pairs import Aligned
from swapjudge.analysis.diff.summary import ChangedPair, Diff
from swapjudge.analysis.diff.tables import standing
from swapjudge.jobs.common.cards import BY_POSITION, CallCards, stored_text
from swapjudge.jobs.common.pair_items import PairItems
from swapjudge.jobs.common.pair_rows import NO_TEXTS, calls_of, context_of, pass_cards, sides_of
from swapjudge.report.html.browser import STRATUM, Browser, Filter, Listing, Option, browser_of_rows
from swapjudge.report.html.facets import Facet
from swapjudge.report.html.rows import Card, PageRow, Section
from swapjudge.report.text import name

_DIRECTIONS = {
    "worse": Option("Worse", "flip"),
    "better": Option("Better", "agree"),
    "changed": Option("Changed"),
}
_ELSEWHERE = "--json lists them all. For whole texts: swapjudge export RUN --format csv"


def browser_of_changes(diff: Diff, pairs: Aligned, changed: Changed) -> Browser:
    shared = {
        "outcome": Facet.of([pair.direction or "changed" for pair in changed.pairs]),
        "stratum": Facet.of([pair.stratum for pair in changed.pairs]),
    }
    a, b = (Facet.of([getattr(p, side) for p in changed.pairs]) for side in ("model_a", "model_b"))
    is_duel = len(a.values) == len(b.values) == 1
    filters = {
        "outcome": Filter("Outcome", _DIRECTIONS),
        "model": Filter("Model", is_offered=not is_duel),
        "against": Filter("Against", needs="model", is_offered=False),
        "stratum": STRATUM,
    }
    listing = Listing(
        noun="changed pair",
        title="The pairs whose verdict changed",
        is_listed=np.ones(len(changed.pairs), dtype=bool),
        filters=filters,
        views=[{**shared, "model": one, "against": other} for one, other in ((a, b), (b, a))],
        describe=partial(_rows, diff, pairs, changed),
        elsewhere=_ELSEWHERE,
    )
    return browser_of_rows(listing)


class _InRun:
    """A pair as one of the two runs holds it, with A and B as in the diff."""

    def __init__(self, items: PairItems, row: int, calls: CallCards, *, is_turned: bool) -> None:
        hashes = items.table.hashes(row)
        self.prompt = stored_text(items.stored, hashes.prompt)
        self.context = context_of([items], row)
        self.sides = sides_of(items, row, is_turned=is_turned)
        answers = [stored_text(items.stored, text) for text in hashes[1:3]]
        self.answers = answers[:: -1 if is_turned else 1]
        self.passes = pass_cards(items, row, calls, is_turned=is_turned)


def _rows(diff: Diff, pairs: Aligned, changed: Changed, chosen: Sequence[int]) -> Iterator[PageRow]:
    places = [changed.places[n] for n in chosen]
    runs = [
        (items, rows, calls_of([items], rows[places].tolist()), turned)
        for items, rows, turned in zip(pairs.runs, pairs.rows, pairs.turned, strict=True)
    ]
    for n, place in zip(chosen, places, strict=True):
        old, new = (
            _InRun(items, int(rows[place]), calls, is_turned=bool(turned[place]))
            for items, rows, calls, turned in runs
        )
        yield _row(diff, changed.pairs[n], old, new)


def _row(diff: Diff, pair: ChangedPair, old: _InRun, new: _InRun) -> PageRow:
    answers: list[Card] = []
    for was, now, before, after in zip(old.sides, new.sides, old.answers, new.answers, strict=True):
        if before and after and before != after:
            titles = f"Before: answer of {was}", f"After: answer of {now}"
            answers[:0] = map(Card, titles, (before, after))
        elif before or after:
            answers.append(Card(f"In both runs: answer of {now}", after or before))
    standings = [standing(diff, pair, verdict) for verdict in (pair.before, pair.after)]
    passes = [
        Section(
            run.passes or [Card("", False, "", "The answers are identical, so no call was made.")],
            "calls",
            f"{when}, in {name(about.folder)}: {stood}",
        )
        for when, about, run, stood in zip(
            ("Before", "After"), (diff.before, diff.after), (old, new), standings, strict=True
        )
    ]
    labels = {"a": f"{old.sides[0]} wins", "b": f"{old.sides[1]} wins", "tie": "a tie"}
    notes = [
        pair.label and f"The label: {labels[pair.label]}.",
        BY_POSITION,
        NO_TEXTS * (not answers),
    ]
    models = " v ".join(new.sides) * (new.sides != ["A", "B"])
    return PageRow(
        pair.id,
        new.prompt or old.prompt,
        [" to ".join(standings), models, name(pair.stratum) if pair.stratum else ""],
        [*(new.context or old.context), Section(answers, "answers"), *passes],
        " ".join(filter(None, notes)),
    )
