"""What a pair shows on the page: its texts, and each judge's verdicts and raw replies."""

from collections.abc import Iterator, Sequence

from swapjudge.evidence import Bools
from swapjudge.jobs.common.cards import BY_POSITION, CallCards, context_sections, stored_text
from swapjudge.jobs.common.pair_filters import OUTCOMES, STATES, Verdicts
from swapjudge.jobs.common.pair_items import PairItems
from swapjudge.jobs.common.panel import Panel
from swapjudge.report.html.rows import Card, PageRow, Section
from swapjudge.report.text import name

NO_TEXTS = "The run folder has no answers for this pair."
_FLAGGED = "An answer holds a verdict token."


def calls_of(judges: Sequence[PairItems], rows: Sequence[int]) -> CallCards:
    keys = (key for items in judges for row in rows for key in items.keys(row, items.planned(row)))
    return CallCards(judges[0].stored, keys)


def sides_of(items: PairItems, row: int, *, is_turned: bool) -> list[str]:
    """The names of the page's A and B."""
    models = [items.table.models_a[row], items.table.models_b[row]][:: -1 if is_turned else 1]
    return [
        side if model == side else f"{name(model)} ({side})"
        for model, side in zip(models, "AB", strict=True)
    ]


def pass_cards(items: PairItems, row: int, calls: CallCards, *, is_turned: bool) -> list[Card]:
    """With the page's A shown first, and then its B."""
    sides, planned = sides_of(items, row, is_turned=is_turned), items.planned(row)
    keys = dict(zip(planned, items.keys(row, planned), strict=True))
    cards = []
    for order, shown in enumerate((sides, sides[::-1]) if keys else ()):
        title = f"Pass {order + 1}"
        if key := keys.get(order ^ is_turned):
            cards.append(calls.of_two(title, key, shown))
        else:
            cards.append(Card(f"{title}: {shown[0]} shown first", False, "", "Not asked."))
    return cards


def context_of(judges: Sequence[PairItems], row: int) -> list[Section]:
    table = judges[0].table
    columns = dict.fromkeys(c for items in judges for c in items.totals.prompt.spec.columns)
    shown = zip(columns, table.shown(row, columns), strict=True)
    return context_sections(judges[0].stored, table.hashes(row).reference, shown)


class PairsOnPage:
    """Gives the rows that the page shows for some pairs."""

    def __init__(
        self, panels: Sequence[Panel], verdicts: Sequence[Sequence[Verdicts]], turned: Bools
    ) -> None:
        """`verdicts` has those of each panel's majority, and then of its members."""
        self._panels, self._verdicts, self._turned = panels, verdicts, turned
        self._judges = [member.items for panel in panels for member in panel.members]

    def __call__(self, rows: Sequence[int]) -> Iterator[PageRow]:
        calls = calls_of(self._judges, rows)
        return (self._row(row, calls) for row in rows)

    def _row(self, row: int, calls: CallCards) -> PageRow:
        items, is_turned = self._judges[0], bool(self._turned[row])
        table, hashes, step = items.table, items.table.hashes(row), -1 if is_turned else 1
        sides = sides_of(items, row, is_turned=is_turned)
        texts = [stored_text(items.stored, text) for text in hashes[1:3]][::step]
        has_texts = texts != [None, None]
        label = STATES[self._verdicts[0][0].codes[row]].label
        answers = [
            Card(f"Answer of {model}" + ", the better by the label" * (side == label), text)
            for side, model, text in zip("ab", sides, texts, strict=True)
        ]
        passes = list(self._passes(row, calls))
        labels = {"a": f"{sides[0]} wins", "b": f"{sides[1]} wins", "tie": "a tie"}
        notes = [
            f"The label: {labels[label]}." if label else "",
            BY_POSITION * bool(passes),
            _FLAGGED * table.flagged[row],
            NO_TEXTS * (not has_texts),
        ]
        models = " v ".join(map(name, (table.models_a[row], table.models_b[row])[::step]))
        return PageRow(
            table.ids[row],
            stored_text(items.stored, hashes.prompt),
            [models * (models != "A v B"), name(stratum) if (stratum := table.strata[row]) else ""],
            [*context_of(self._judges, row), Section(answers * has_texts, "answers"), *passes],
            " ".join(filter(None, notes)),
        )

    def _passes(self, row: int, calls: CallCards) -> Iterator[Section]:
        for panel, (_, *verdicts) in zip(self._panels, self._verdicts, strict=True):
            for member, own in zip(panel.members, verdicts, strict=True):
                cards = pass_cards(member.items, row, calls, is_turned=bool(self._turned[row]))
                whose = [panel.criterion, member.name if len(verdicts) > 1 else None]
                heading = ", ".join(map(name, filter(None, whose)))
                if heading and (outcomes := STATES[own.codes[row]].outcomes()):
                    heading += f": {OUTCOMES[outcomes[0]].label}"
                if cards:
                    yield Section(cards, "calls", heading)
