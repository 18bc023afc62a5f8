"""The rows of a choices run on its page, each with the judge's reply to every order."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from swapjudge.evidence import Ints
from swapjudge.jobs.choices.items import ChoiceItems, StoredChoice
from swapjudge.jobs.choices.stability import NONE, Picks
from swapjudge.jobs.common.cards import CallCards, context_sections, stored_text
from swapjudge.report.html.browser import STRATUM, Browser, Filter, Listing, Option, browser_of_rows
from swapjudge.report.html.facets import Facet
from swapjudge.report.html.rows import Card, PageRow, Section
from swapjudge.report.text import name
from swapjudge.store.table import ABSENT
from swapjudge.swap import Outcome

_OUTCOMES = {
    "changed": Option("Changed", "flip"),
    "stable": Option("Stable", "agree"),
    "unusable": Option("Unusable"),
    "failed": Option("Failed"),
}
_BY_LABEL = {
    "wrong": Option("Any pick differs from the label"),
    "against": Option("Against the label", "bad"),
    "split": Option("Labelled, and the decision changed"),
    "right": Option("Matches the label"),
}
_LABEL_VALUES = [(), ("right",), ("against", "wrong"), ("split", "wrong")]
_FILTERS = {
    "outcome": Filter("Outcome", _OUTCOMES),
    "stratum": STRATUM,
    "label": Filter("Label", _BY_LABEL),
}
_BY_POSITION = "A reply names options by their position in its own order."
_ELSEWHERE = "results.jsonl has every row's options and picks, and calls.jsonl the whole replies."


def browser_of_choices(items: ChoiceItems, picks: Picks, outcomes: Ints) -> Browser:
    """`picks` are those of the judged rows, and `outcomes` those of all."""
    words = [Outcome(outcome).name.lower() for outcome in outcomes.tolist()]
    by_label = np.zeros(len(words), dtype=np.int8)
    judged = np.flatnonzero(outcomes == Outcome.SINGLE).tolist()
    for number, places in zip(judged, picks.position.tolist(), strict=True):
        row = items.rows[number]
        made = zip(items.orders(row), (place for place in places if place != NONE), strict=True)
        picked = {order[place] for order, place in made}
        words[number] = "stable" if len(picked) == 1 else "changed"
        if row.label is not None:
            by_label[number] = 3 if len(picked) > 1 else 1 if row.label in picked else 2
    view = {
        "outcome": Facet.of(words),
        "stratum": Facet.of([row.stratum for row in items.rows]),
        "label": Facet(_LABEL_VALUES, by_label),
    }
    listing = Listing(
        noun="row",
        title="The rows, changed decisions first",
        is_listed=outcomes != Outcome.PENDING,
        filters=_FILTERS,
        views=[view],
        describe=partial(_rows, items),
        place=np.array([word != "changed" for word in words], dtype=np.int8),
        elsewhere=_ELSEWHERE,
    )
    return browser_of_rows(listing)


def _rows(items: ChoiceItems, numbers: Sequence[int]) -> Iterator[PageRow]:
    rows = [items.rows[number] for number in numbers]
    calls = CallCards(items.stored, (key for row in rows for key in items.keys(row)))
    return (_row(items, row, calls) for row in rows)


def _row(items: ChoiceItems, row: StoredChoice, calls: CallCards) -> PageRow:
    stored = items.stored
    prompt = stored.ledger.judges[0].prompt
    question, *texts = (stored_text(stored, bytes.fromhex(t)) for t in (row.prompt, *row.options))
    titles = [f"option {n}" for n in range(1, len(texts) + 1)]
    names = [
        f"{title} ({name(text)})" if isinstance(text, str) else title
        for title, text in zip(titles, texts, strict=True)
    ]
    passes = [
        calls.card(
            f"Shown in the order {', '.join(str(option + 1) for option in order)}",
            key,
            [f"position {place}: {names[option]}" for place, option in enumerate(order, 1)],
        )
        for order, key in zip(items.orders(row), items.keys(row), strict=True)
    ]
    hashes = [bytes.fromhex(text) if text else ABSENT for text in row.shown or ()]
    options = [Card(title.capitalize(), text) for title, text in zip(titles, texts, strict=True)]
    return PageRow(
        row.id,
        question,
        [name(row.stratum) if row.stratum else ""],
        [
            *context_sections(stored, ABSENT, zip(prompt.spec.columns, hashes, strict=False)),
            Section(options, "answers"),
            Section(passes, "calls"),
        ],
        ("" if row.label is None else f"The label: {names[row.label]}. ") + _BY_POSITION,
    )
