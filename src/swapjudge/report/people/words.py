"""The sentences and warnings on people's labels."""

from collections.abc import Iterator

from swapjudge.report.people.summary import People
from swapjudge.report.sentences import MORE_PROMPTS, NEXT, READ_SOME, by_labels, corrected_rate
from swapjudge.report.summary import Summary
from swapjudge.report.text import count, percent, point, rate_in_full
from swapjudge.stats.estimates import ALPHA, MIN_PROMPTS
from swapjudge.stats.raters import RaterAgreement

_MOST_SKIPPED = 0.1  # of the pairs seen; skipping more close calls makes the interval miss
_MAY_BE_OFF = "so accuracy and the corrected win rate may be off"


def many_skipped(people: People) -> bool:
    return people.skipped > _MOST_SKIPPED * (people.skipped + people.labelled)


def people_sentences(summary: Summary, people: People, split: int) -> list[str]:
    """All of the summary's, with those on people's labels in place of the one on the input's.

    `split` counts the labels that are a tie only because people differ.
    """
    if not people.labelled:
        return summary.sentences
    kept = [line for line in summary.sentences if line != by_labels(summary)]
    own = [
        _accuracy(summary, split),
        _agreement(summary, people.agreement),
        _corrected(summary, people),
    ]
    advice = [_advice(line, people) for line in kept if line.startswith(NEXT)]
    return [*(line for line in kept if not line.startswith(NEXT)), *filter(None, own), *advice]


def judge_noun(summary: Summary) -> str:
    return "majority" if summary.by_judge else "judge"


def _advice(usual: str, people: People) -> str:
    """More prompts are no help while every judge falls short of a person."""
    found = [people.agreement, *people.agreement_by_judge.values()]
    if (READ_SOME in usual or MORE_PROMPTS in usual) and all(map(_falls_short, found)):
        return f"{NEXT} try other judges or criteria, and check them against the same labels."
    return usual


def _falls_short(found: RaterAgreement | None) -> bool:
    return found is not None and found.p < ALPHA and found.difference.value < 0


def _accuracy(summary: Summary, split: int) -> str | None:
    labels = summary.labels
    if not (labels and labels.accuracy) or labels.confounded:
        return None
    return (
        f"On {count(labels.labelled, 'labelled pair')}, {rate_in_full(labels.accuracy)} of the "
        f"{judge_noun(summary)}'s verdicts match the label."
    ) + (
        f" People are split on {split:,} of them, so the label there is a tie, which a verdict "
        "for either answer misses."
    ) * bool(split)


def _agreement(summary: Summary, found: RaterAgreement | None) -> str | None:
    if found is None:
        return None
    verdict = "is more than chance" if found.p < ALPHA else "may be chance"
    return (
        f"On the {count(found.pairs, 'pair')} that several people labelled, two people agree "
        f"{point(found.between_people)} of the time, and the {judge_noun(summary)} and a person "
        f"{point(found.judge_with_people)}. The difference {verdict}."
    )


def _corrected(summary: Summary, people: People) -> str | None:
    if not (corrected := corrected_rate(summary)):
        return None
    proviso = "" if people.fair else ", if the labelled pairs are a fair sample"
    return f"Corrected by the labels{proviso}, {corrected}."


def lapsed(summary: Summary, people: People) -> str:
    gone = "is not in the input" if summary.sampled_from is None else "is outside --sample"
    return f"{count(people.lapsed, 'label')}, whose texts have changed or whose pair {gone}"


def people_warnings(summary: Summary, people: People) -> Iterator[str]:
    if not people.labelled:
        if people.lapsed:
            yield (
                f"No stored label counts. Lapsed: {lapsed(summary, people)}. "
                "`swapjudge label RUN` draws new pairs."
            )
        return
    if not people.fair:
        yield from _doubts(people)
    if few := sum(m.label_corrected is None for m in summary.matchups if m.win_rate):
        where = f" in {few:,} of {len(summary.matchups):,} matchups" * (len(summary.matchups) > 1)
        yield (
            f"There is no corrected win rate{where}: a matchup needs labels on {MIN_PROMPTS} "
            "prompts. `swapjudge label RUN` with a larger --sample draws more."
        )


def _doubts(people: People) -> Iterator[str]:
    if chosen := people.hand_picked + people.from_input:
        sources = ["a spreadsheet"] * bool(people.hand_picked)
        sources += ["the input"] * bool(people.from_input)
        yield (
            f"The labels of {count(chosen, 'pair')} come from {' or '.join(sources)}. Pairs that "
            f"were picked by hand may be no fair sample, {_MAY_BE_OFF}."
        )
    if people.sample_needed:
        yield (
            "The input has changed since the labelled pairs were drawn, and too few of them are "
            f"new or changed pairs, {_MAY_BE_OFF}. `swapjudge label RUN --sample "
            f"{people.sample_needed}` asks for the labels that are missing."
        )
    if people.without_texts:
        yield (
            f"The draw left out {count(people.without_texts, 'judged pair')} without texts, "
            f"{_MAY_BE_OFF}."
        )
    if many_skipped(people):
        share = percent(people.skipped / (people.skipped + people.labelled))
        yield f"People skipped {share} of the pairs, perhaps the hard ones, {_MAY_BE_OFF}."
