"""What a summary is told of a run besides its verdicts: the judge, the cost and the warnings."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import cast

from pydantic import BaseModel

from swapjudge.calls import Usage
from swapjudge.prompts.spec import PromptSpec
from swapjudge.report.cautions import served_changed
from swapjudge.report.summary import Cost, RunInfo, Status
from swapjudge.report.text import count, percent
from swapjudge.store.ledger import JudgeTotals
from swapjudge.store.stored import StoredRun

_PROBLEMS_KEPT = 20
_UNFINISHED = ("budget", "limit", "interrupted", "failed", "running")
_GIVEN_UP = {
    "system role": "a system message, so its text went at the start of the first user message",
    "logprobs": "logprobs, so each verdict is the letter alone, without a probability",
}


class AnswerWarnings(BaseModel):
    """In run.json, since a later report does not read the input.

    They hold only figures and models' names, and so go on a page to publish."""

    answer_warnings: list[str] = []


def run_info(stored: StoredRun, problems: Counter[str], judge: int = 0) -> RunInfo:
    manifest, totals = stored.manifest, stored.ledger.judges[judge]
    parameters = totals.judge.parameters if totals.parameters is None else totals.parameters
    return RunInfo(
        status=cast(Status, manifest.status),
        reason=manifest.reason,
        judge=totals.judge.name,
        judge_fingerprint=totals.judge.fingerprint,
        criteria=_criteria(totals.judge.prompt),
        prompted=bool(totals.judge.prompt.template) and not manifest.is_imported,
        parameters=parameters,
        order=manifest.order,
        served_models={
            model: calls for model, calls in sorted(totals.served.items(), key=str) if model
        },
        cost=cost_of(stored),
        problems=dict(sorted(problems.items(), key=lambda p: (-p[1], p[0]))[:_PROBLEMS_KEPT]),
        warnings=list(_warnings(stored, totals)),
    )


def _criteria(prompt: PromptSpec) -> str | None:
    """Without the user's, the words of the prompt whose place those would take."""
    if prompt.criteria:
        return prompt.criteria
    own = prompt.system_text().split()
    replaced = prompt.model_copy(update={"criteria": "?"}).system_text().split()
    for end in (0, -1):
        while own and replaced and own[end] == replaced[end]:
            del own[end], replaced[end]
    return " ".join(own) or None


def cost_of(stored: StoredRun, judges: Collection[int] | None = None) -> Cost:
    """Of the whole folder, or of some of its judges. What is unconfirmed is known only in all."""
    ledger, is_whole = stored.ledger, judges is None
    numbers = range(len(ledger.judges)) if judges is None else judges
    paid = [ledger.judges[number] for number in numbers]
    usage = Usage()
    for totals in paid:
        usage.add(totals.usage)
    asked = [totals for totals in paid if totals.replies] or paid
    priced = all(totals.judge.price or totals.usd for totals in asked)
    return Cost(
        usd=round(sum(totals.usd for totals in paid), 10) if priced else None,
        unconfirmed_usd=round(ledger.unconfirmed_usd, 10) * is_whole,
        budget_usd=stored.manifest.budget if is_whole else None,
        calls=sum(totals.replies for totals in paid),
        reused=sum(ledger.reused[number].replies for number in numbers if number in ledger.reused),
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        reasoning_tokens=usage.reasoning,
    )


def _warnings(stored: StoredRun, main: JudgeTotals) -> Iterator[str]:
    manifest, ledger = stored.manifest, stored.ledger
    if damaged := ledger.damaged_lines:
        yield (
            f"calls.jsonl has {count(len(damaged), 'damaged line')}, the first at line "
            f"{damaged[0]}. A call whose reply is lost is pending, and may have been billed."
        )
    if ledger.reused and manifest.status in _UNFINISHED:
        yield (
            "Replies were reused for what has not changed, and the rest is unfinished. Until it is "
            "finished, the figures may lean towards the earlier run's."
        )
    if manifest.report["min_consistency"] != manifest.threshold:
        yield f"The consistency threshold was {percent(manifest.threshold)} when this run began."
    for totals in ledger.judges:
        served = sorted(filter(None, totals.served))
        if len(served) > 1 and totals is not main:  # the summary itself has the main judge's
            yield served_changed(served, totals.judge.name)
    for totals in ledger.judges:
        for words in sorted(_GIVEN_UP.keys() & totals.concessions):
            yield f"The server of {totals.judge.name} refuses {_GIVEN_UP[words]}."
        if "temperature" in totals.judge.requested or totals.parameters is None:
            continue
        if "temperature" not in totals.parameters:
            yield (
                f"{totals.judge.name} refuses temperature 0, so its own default was used. Some "
                "disagreements between the two orders are then chance rather than position."
            )
    yield from manifest.state(AnswerWarnings).answer_warnings
