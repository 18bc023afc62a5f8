"""The tables on people's labels."""

from collections.abc import Iterator

from swapjudge.report.judge_table import kappa_in_words
from swapjudge.report.people.summary import People
from swapjudge.report.people.words import judge_noun, lapsed
from swapjudge.report.rate_tables import pairs_of
from swapjudge.report.summary import Summary
from swapjudge.report.tables import Table, rest_note
from swapjudge.report.text import count, name, names, rate

_JOINT = "A pair's label is the one that most people gave, or a tie where they are split."


def people_tables(summary: Summary, rows: int) -> list[Table]:
    if (people := summary.people) is None:
        return []
    figures = [*_counts(summary, people), *_figures(summary, people)]
    note = _JOINT * (people.agreement is not None)
    by_label = {"labelled": {"label": "any"}, f"{judge_noun(summary)}'s kappa": {"label": "wrong"}}
    leads = [by_label.get(figure) for figure, _ in figures]
    tables = [Table("Labels from people", (), figures, note=note, leads=leads)]
    if people.agreement_by_judge:
        tables.append(_judges(people))
    if len(people.persons) > 1:
        tables.append(_persons(summary, people, rows))
    if len(summary.matchups) > 1 and people.labelled:
        tables.append(_corrected(summary, people, rows))
    return tables


def _counts(summary: Summary, people: People) -> Iterator[tuple[str, str]]:
    who = names([person.name for person in people.persons if person.labelled])
    rest = {"skipped": people.skipped, "more without a verdict": people.unjudged}
    parts = [count(people.labelled, "judged pair") + f", by {who}" * bool(who)]
    yield "labelled", "; ".join([*parts, *(f"{n:,} {what}" for what, n in rest.items() if n)])
    if people.lapsed:
        yield "lapsed", lapsed(summary, people)
    if people.from_input:
        yield "from the input", f"the labels of {count(people.from_input, 'more pair')}"
    if people.overruled:
        yield "overruled", f"the input's label differs on {count(people.overruled, 'pair')}"


def _figures(summary: Summary, people: People) -> Iterator[tuple[str, str]]:
    noun = judge_noun(summary)
    if people.labelled and summary.labels and summary.labels.kappa:
        yield f"{noun}'s kappa", kappa_in_words(summary.labels.kappa)
    if found := people.agreement:
        shared = f"on {count(found.pairs, 'pair')} that several people labelled"
        yield "two people", f"agree {rate(found.between_people)} of the time, {shared}"
        yield f"{noun} and person", f"agree {rate(found.judge_with_people)} of the time, on those"


def _judges(people: People) -> Table:
    each = people.agreement_by_judge
    columns = {
        "judge": list(map(name, each)),
        "with a person": [rate(found.judge_with_people) for found in each.values()],
        "two people": [rate(found.between_people) for found in each.values()],
    }
    leads = [{"judge": judge, "label": "wrong"} for judge in each]
    return Table.of("Agreement of each judge", columns, leads=leads, deciding="with a person")


def _persons(summary: Summary, people: People, rows: int) -> Table:
    shown = sorted(people.persons, key=lambda person: -person.labelled)[:rows]
    columns = {
        "person": [name(person.name) for person in shown],
        "labelled": [f"{person.labelled:,}" for person in shown],
        "skipped": [f"{person.skipped:,}" for person in shown],
        f"agrees with {judge_noun(summary)}": [rate(person.with_judge) for person in shown],
        "with others": [rate(person.with_others) for person in shown],
    }
    return Table.of("Each person", columns, rest_note(len(people.persons), rows, "people"))


def _corrected(summary: Summary, people: People, rows: int) -> Table:
    found = [m for m in summary.matchups if m.label_corrected]
    found.sort(key=lambda m: -m.label_corrected.value if m.label_corrected else 0)
    columns = {
        "model": [name(m.model_a) for m in found[:rows]],
        "against": [name(m.model_b) for m in found[:rows]],
        "as judged": [rate(m.win_rate) for m in found[:rows]],
        "corrected": [rate(m.label_corrected) for m in found[:rows]],
    }
    proviso = "" if people.fair else "They hold if the labelled pairs are a fair sample."
    rest = rest_note(len(found), rows, "matchups")
    title, leads = "Win rates corrected by the labels", list(map(pairs_of, found[:rows]))
    return Table.of(title, columns, proviso, rest, names=2, leads=leads, deciding="corrected")
