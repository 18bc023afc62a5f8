"""The prompts of a best-of run on its page, each with all its answers and calls."""

from collections.abc import Iterator, Sequence
from functools import partial

from swapjudge.errors import SettingsError
from swapjudge.jobs.best_of.bracket import BracketEnd
from swapjudge.jobs.best_of.items import BestOfItems
from swapjudge.jobs.best_of.stored import StoredSample
from swapjudge.jobs.common.cards import BY_POSITION, CallCards, context_sections, stored_text
from swapjudge.report.html.browser import Browser, Option, browser_by_outcome
from swapjudge.report.html.rows import Card, PageRow, Section
from swapjudge.report.text import count, name

_ENDINGS = {
    "contradicted": Option("Contradicted", "flip"),
    "pair": Option("Gave a pair", "agree"),
    "tie": Option("Tied"),
    "equal": Option("All equal"),
    "too_few": Option("Too few"),
    "unusable": Option("Unusable"),
    "failed": Option("Failed"),
}
_CALLS_IN_A_FINAL = 2
_ELSEWHERE = (
    "swapjudge export RUN --format csv writes every best and worst answer whole, and results.jsonl "
    "has each prompt's calls."
)


def browser_of_prompts(items: BestOfItems, finishes: Sequence[BracketEnd | None]) -> Browser:
    return browser_by_outcome(
        _ENDINGS,
        [finish.ending if finish else "pending" for finish in finishes],
        [prompt.stratum for prompt in items.prompts],
        noun="prompt",
        title="The prompts, with their best and worst answers",
        describe=partial(_rows, items),
        elsewhere=_ELSEWHERE,
    )


def _rows(items: BestOfItems, rows: Sequence[int]) -> Iterator[PageRow]:
    keys = (call.key for row in rows for call in items.played(row)[1])
    calls = CallCards(items.stored, keys)
    return (_row(items, row, calls) for row in rows)


def _row(items: BestOfItems, row: int, calls: CallCards) -> PageRow:
    stored, prompt, (finish, played) = items.stored, items.prompts[row], items.played(row)
    final = finish.final or () if finish else ()
    samples = [prompt.sample(place) for place in range(prompt.size)]
    names = [_name(items, sample) for sample in samples]

    def answer(place: int, title: str = "") -> Card:
        title = f"{title}: {names[place]}" if title else "A" + names[place][1:]
        return Card(title, stored_text(stored, samples[place].text))

    rest = sorted(set(range(prompt.size)).difference(final), key=lambda n: samples[n].number)
    first_of_final = len(played) - _CALLS_IN_A_FINAL * bool(final)
    cards = [
        calls.of_two(
            f"Round {call.round}" if n < first_of_final else "Final",
            call.key,
            [names[place] for place in call.shown],
        )
        for n, call in enumerate(played)
    ]
    earlier, shown = cards[:first_of_final], items.totals.prompt.spec.columns
    sections = [
        *context_sections(stored, prompt.reference, zip(shown, prompt.shown, strict=True)),
        Section(list(map(answer, final, ("Best", "Worst"))), "answers"),
        Section(cards[first_of_final:], "calls"),
        Section(list(map(answer, rest)), "answers", count(len(rest), "other answer"), True)
        if final
        else Section(list(map(answer, rest)), "answers"),
        Section(earlier, "calls", count(len(earlier), "earlier call") * bool(final), bool(final)),
    ]
    about = [count(prompt.given, "answer"), name(prompt.stratum) if prompt.stratum else ""]
    question = stored_text(stored, prompt.prompt)
    return PageRow(prompt.id, question, about, sections, BY_POSITION * bool(played))


def _name(items: BestOfItems, sample: StoredSample) -> str:
    try:
        model = items.about(sample).get("model")
    except SettingsError:  # a lost text must not cost the report
        model = None
    return f"answer {sample.number}" + (f" ({name(model)})" if model else "")
