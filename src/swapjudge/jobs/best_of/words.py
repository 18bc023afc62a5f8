"""What the figures of `swapjudge best-of` say: its sentences, gates and tables."""

from collections.abc import Iterator

from swapjudge.jobs.best_of.read import AnswerFaults
from swapjudge.jobs.best_of.summary import BestOfFigures, BestOfSummary, PairLengths, PromptCounts
from swapjudge.jobs.common.audit import audit_fields
from swapjudge.report.document import Document, document_of
from swapjudge.report.gates import at_least
from swapjudge.report.sentences import NEXT, better_judge
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import RunInfo
from swapjudge.report.tables import BRACKETS, Table, rest_note
from swapjudge.report.text import against, count, name, percent, point, rate, round_percent
from swapjudge.stats.estimates import MIN_PROMPTS, Estimate

_MOSTLY = 0.6  # of pairs: past it, a model trained on them is apt to learn their length
_MOST_LOST = 0.05  # of prompts, before their failures are the first thing to mend
_NO_PAIR = {
    "tie": "the judge called the best and the worst equal, in one order or both",
    "contradicted": "the judge went against its own ranking, as when it picks by position",
    "equal": "all the answers are the same, which cost nothing",
    "too_few": "fewer than two answers could take part",
    "unusable": "replies held no verdict",
    "failed": "the provider refused calls",
}
_LABELS = {"tie": "tied", "equal": "all equal", "too_few": "too few"}


def summarize_best_of(
    figures: BestOfFigures, faults: AnswerFaults, info: RunInfo, settings: ReportSettings
) -> BestOfSummary:
    prompts, lengths, consistency = figures.prompts, figures.length, figures.consistency
    least = settings.min_consistency
    said = [_how_many(prompts)] if prompts.judged else []
    if lengths:
        said.append(_on_length(lengths, prompts))
    if consistency:
        said.append(_on_the_judge(consistency, figures.first_position, least))
    agreeing = consistency.value if consistency else None
    is_doubtful = agreeing is not None and agreeing < least
    if step := _next_step(prompts, info, is_doubtful=is_doubtful):
        said.append(f"{NEXT} {step}")
    shared = audit_fields(
        info,
        settings,
        prompts,
        "prompt",
        sentences=said,
        warnings=list(faults.warnings()),
        gates=[at_least("consistency", "Consistency", agreeing, least)],
    )
    return BestOfSummary(**shared, **dict(figures))


def _how_many(prompts: PromptCounts) -> str:
    noun = "prompt" if prompts.judged == prompts.total else "judged prompt"
    told = f"{prompts.pair:,} of {count(prompts.judged, noun)} gave a training pair"
    if prompts.too_few == prompts.judged:
        return f"{told}, since none of those has two answers that can take part."
    if not prompts.compared:
        return f"{told}, since none of those has two answers that differ."
    return f"{told}: a best answer that beats the worst in both orders."


def _on_length(lengths: PairLengths, prompts: PromptCounts) -> str:
    longer, shorter = lengths.chosen_longer, lengths.chosen_shorter
    told = f"The chosen answer is the longer in {point(longer)} of the pairs"
    if longer.value + shorter.value < 0.99:  # or the rest would be taken for shorter
        told += f" and the shorter in {point(shorter)}"
    for share, way in ((longer, "longer"), (shorter, "shorter")):
        if share.value >= _MOSTLY and share.low > 0.5 and prompts.pair >= MIN_PROMPTS:
            return f"{told}, so a model trained on them may learn just to write {way} answers."
    return f"{told}."


def _on_the_judge(consistency: Estimate, first_position: Estimate | None, least: float) -> str:
    told = f"On best against worst, both orders agree for {against(consistency.value, least)}"
    told += " of the prompts"
    if consistency.value < least:
        told += f", short of {round_percent(least)}"
        if consistency.low <= 0.5 <= consistency.high:
            told += "; a coin toss would do as well, so the pairs may be chance"
    if first_position and not first_position.low <= 0.5 <= first_position.high:
        side = "first" if first_position.value > 0.5 else "second"
        share = percent(max(first_position.value, 1 - first_position.value))
        return f"{told}. The judge picks the answer shown {side} {share} of the time."
    return f"{told}."


def _next_step(prompts: PromptCounts, info: RunInfo, *, is_doubtful: bool) -> str | None:
    lost = prompts.unusable + prompts.failed
    if info.status == "complete" and lost > _MOST_LOST * (lost + prompts.compared):
        return "mend what the report lists as a problem, then add --retry-failed to the command."
    export = "`swapjudge export RUN --format dpo --out pairs.jsonl` writes the pairs"
    better = better_judge(prompted=info.prompted)
    if not prompts.pair:
        return f"{better}." if prompts.compared else None
    if is_doubtful:
        return f"{export}. Read some before you train on them, or {better}."
    return f"{export}, and --format best the best answers alone."


@document_of.register
def _of_best_of(summary: BestOfSummary, rows: int) -> Document:
    tables = [
        _prompts(summary.prompts),
        Table("Pairs", (), list(_pair_rows(summary)), note=BRACKETS),
        _strata(summary, rows),
        Table("Answers", (), list(_answer_rows(summary))),
    ]
    return summary.document(summary.prompts.told("prompt"), tables)


def _prompts(prompts: PromptCounts) -> Table:
    rows = {"pair": ("gave a pair", f"{prompts.pair:,}")} if prompts.judged else {}
    for key, meaning in _NO_PAIR.items():
        if number := getattr(prompts, key):
            rows[key] = _LABELS.get(key, key), f"{number:,}: {meaning}"
    return Table("Prompts", (), list(rows.values()), leads=[{"outcome": key} for key in rows])


def _pair_rows(summary: BestOfSummary) -> Iterator[tuple[str, str]]:
    if summary.pair_rate:
        yield "kept", f"{rate(summary.pair_rate)} of the prompts whose answers were compared"
    if lengths := summary.length:
        yield "chosen is longer", f"{rate(lengths.chosen_longer)} of the pairs"
        yield "chosen is longest", f"{rate(lengths.chosen_longest)}, of all its prompt's answers"
        chosen, rejected = lengths.chosen_characters, lengths.rejected_characters
        yield "mean length", f"{chosen:,.0f} characters chosen, {rejected:,.0f} rejected"
    if summary.consistency:
        yield "consistency", f"{rate(summary.consistency)}: both orders agree on best against worst"
    if summary.first_position:
        yield "first position", f"{rate(summary.first_position)} of picks; 50% if fair"


def _answer_rows(summary: BestOfSummary) -> Iterator[tuple[str, str]]:
    answers = summary.answers
    yield "taking part", f"{answers.distinct:,} of {answers.total:,}"
    reasons = {
        "equal to another": answers.copies,
        "empty or failed": answers.empty,
        "with a verdict token": answers.flagged,
    }
    if left_out := ", ".join(f"{number:,} {why}" for why, number in reasons.items() if number):
        yield "left out", left_out
    if summary.round_robin_calls > summary.cost.calls:
        calls = f"{summary.round_robin_calls:,} calls"
        yield "round robin", f"would take {calls}, for every two answers in both orders"


def _strata(summary: BestOfSummary, limit: int) -> Table:
    strata = [stratum for stratum in summary.strata if stratum.pair_rate]
    shown = sorted(strata, key=lambda s: s.pair / s.compared)[:limit]
    columns = {
        "stratum": [name(s.stratum) for s in shown],
        "prompts compared": [f"{s.compared:,}" for s in shown],
        "gave a pair": [rate(s.pair_rate) for s in shown],
        "chosen is longer": [rate(s.chosen_longer) for s in shown],
    }
    more, leads = rest_note(len(strata), limit, "strata"), [{"stratum": s.stratum} for s in shown]
    title = "Strata, fewest pairs first"
    return Table.of(title, columns, more, leads=leads, deciding="gave a pair")
