"""The findings of `swapjudge generate`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from swapjudge.inputs.generated import ANSWERS_FILE
from swapjudge.jobs.generate.row import AnswerRow, Status
from swapjudge.report.document import Document, document_of
from swapjudge.report.sentences import NEXT
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import BaseSummary, RunInfo, base_fields
from swapjudge.report.tables import Table, run_table
from swapjudge.report.text import count, name, names, percent, plain
from swapjudge.stats.estimates import Record
from swapjudge.store.ledger import Cut

_MOSTLY = 0.5  # of the later samples; so many copies are no chance


class AnswerCounts(Record):
    """A conversation of several turns counts as one answer."""

    total: int
    written: int
    """Those in answers.jsonl, whole or cut off."""
    cut_off: int
    refused: int
    empty: int
    failed: int
    pending: int
    with_reasoning: int
    copies: int
    """Those that equal an earlier sample of their prompt."""

    def missing(self) -> str:
        kinds = ("refused", "empty", "failed", "pending")
        return ", ".join(f"{n:,} {kind}" for kind in kinds if (n := getattr(self, kind)))


class GenerateSummary(BaseSummary):
    """`judge`, a key of every summary, is here the model that answered."""

    name: str
    """What answers.jsonl calls the model."""
    prompts: int
    samples: int
    max_tokens: int | None
    answers: AnswerCounts
    mean_length: float | None
    """Characters of a written answer."""


@dataclass
class AnswerTally:
    """What the rows add up to."""

    counts: Counter[str] = field(default_factory=Counter)
    problems: Counter[str] = field(default_factory=Counter)
    statuses: list[Status] = field(default_factory=list)

    @classmethod
    def of(cls, rows: Iterable[AnswerRow], cuts: Mapping[bytes, Cut], cap: int) -> "AnswerTally":
        tally, seen = cls(), set[tuple[str, ...]]()
        counts = tally.counts
        for row in rows:
            if row.sample == 1:
                seen.clear()
            tally.statuses.append(row.status)
            if row.problem:
                tally.problems[row.problem] += 1
            if row.has_answer:
                counts["written"] += 1
                counts["characters"] += sum(map(len, row.answers))
                counts["with_reasoning"] += any(row.reasonings)
                counts["later_samples"] += bool(seen)
                counts["copies"] += tuple(row.answers) in seen
                seen.add(tuple(row.answers))
            if row.status == "cut_off":
                counts[_cause([cuts[key] for key in row.keys if key in cuts], cap)] += 1
        counts.update(tally.statuses, total=len(tally.statuses))
        return tally


def _cause(cuts: Sequence[Cut], cap: int) -> str:
    """Why an answer is still cut off. A later call that brings no answer removes its `Cut`."""
    if not cuts:
        return "asked_in_vain"
    if any(cut.is_by_server for cut in cuts):
        return "by_server"
    return "by_lower_cap" if any(cut.cap < cap for cut in cuts) else "by_cap"


def summarize_answers(
    tally: AnswerTally,
    info: RunInfo,
    settings: ReportSettings,
    *,
    model: str,
    samples: int,
    cap: int,
) -> GenerateSummary:
    counts = tally.counts
    answers = AnswerCounts(**{key: counts[key] for key in AnswerCounts.model_fields})
    fields = base_fields(info, settings, []) | {
        "sentences": list(_sentences(answers, info, model, samples)),
        "warnings": [*info.warnings, *_warnings(answers, counts, info, cap)],
    }
    return GenerateSummary(
        **fields,
        name=model,
        prompts=answers.total // samples,
        samples=samples,
        max_tokens=cap or None,
        answers=answers,
        mean_length=counts["characters"] / answers.written if answers.written else None,
    )


def _sentences(answers: AnswerCounts, info: RunInfo, model: str, samples: int) -> Iterator[str]:
    prompts = count(answers.total // samples, "prompt")
    if samples > 1:
        told = f"gave {answers.written:,} of {answers.total:,} answers to {prompts}"
    else:
        told = f"answered {answers.written:,} of {prompts}"
    missing = answers.missing() and f" ({answers.missing()})"
    yield f"{name(model)} {told}{missing}" + (f": {plain(info.reason)}" if info.reason else ".")
    # A run that was stopped says how to go on, and its answers are not ready to be judged.
    if answers.written and info.status in ("complete", "limit"):
        flags = "--judge SPEC --out NEW"
        best_of = f"swapjudge best-of RUN {flags}"
        then = f"swapjudge run RUN OTHER {flags}, where OTHER holds another model's answers"
        yield (
            f"{NEXT} {best_of if samples > 1 else then}. RUN is the run folder, "
            f"whose {ANSWERS_FILE} has the answers."
        )


def _warnings(
    answers: AnswerCounts, counts: Counter[str], info: RunInfo, cap: int
) -> Iterator[str]:
    kept = f"kept and marked in {ANSWERS_FILE}"
    if by_cap := counts["by_cap"]:
        yield (
            f"The output cap of {cap:,} tokens cut off {count(by_cap, 'answer')}, {kept}. With a "
            "higher --max-tokens, the same command asks again for only those."
        )
    if waiting := counts["by_lower_cap"]:
        yield (
            f"An earlier, lower cap cut off {count(waiting, 'answer')}, {kept} until the same "
            "command has asked again."
        )
    if in_vain := counts["asked_in_vain"]:
        yield (
            f"An earlier limit cut off {count(in_vain, 'answer')}, {kept}. Asking again failed or "
            "brought no answer; calls.jsonl says why, and --retry-failed asks once more."
        )
    if by_server := counts["by_server"]:
        yield (
            f"The server's own limit cut off {count(by_server, 'answer')}, {kept}. Raise its "
            "context, and add --retry-failed."
        )
    if lost := answers.refused + answers.empty + answers.failed:
        yield (
            f"{ANSWERS_FILE} lacks {count(lost, 'answer')}; results.jsonl says why, and "
            "--retry-failed asks again. To go on without, give `run` or `screen` --skip-unmatched: "
            "those prompts then count neither for nor against the model."
        )
    if answers.copies > _MOSTLY * counts["later_samples"]:
        yield (
            f"{percent(answers.copies / counts['later_samples'])} of the further samples repeat "
            "an earlier one. For more variety, give a higher --temperature, with a new --out."
        )
    if len(info.served_models) > 1:
        yield f"The answers came from several models: {names(sorted(info.served_models))}."


@document_of.register
def _of_answers(summary: GenerateSummary, rows: int) -> Document:
    answers, parameters = summary.answers, {"temperature": "its own default"} | summary.parameters
    told = ", ".join(f"{key} {value}" for key, value in parameters.items())
    model = [("model", name(summary.judge)), ("name", name(summary.name))]
    if summary.max_tokens:
        model += [("settings", plain(told, 200)), ("output cap", f"{summary.max_tokens:,} tokens")]
    figures = [("written", f"{answers.written:,} of {answers.total:,}")]
    outcomes = {"cut off": "cut_off", "refused": "refused", "empty": "empty", "failed": "failed"}
    some = {
        "cut off": (answers.cut_off, "kept and marked"),
        "refused": (answers.refused, "left out"),
        "empty": (answers.empty, "left out"),
        "failed": (answers.failed, "left out"),
        "with reasoning": (answers.with_reasoning, "which is in results.jsonl"),
        "copies": (answers.copies, "equal to an earlier sample"),
    }
    figures += [(title, f"{n:,}, {words}") for title, (n, words) in some.items() if n]
    if summary.mean_length is not None:
        figures.append(("mean length", f"{summary.mean_length:,.0f} characters"))
    leads = [{"outcome": outcomes[title]} if title in outcomes else None for title, _ in figures]
    tables = [
        Table("Answers", (), figures, leads=leads),
        Table("Model", (), model),
        run_table(summary),
    ]
    return Document.of(summary, tables)
