"""Derives what people read from a run folder: results, summary and report."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import numpy as np

from swapjudge.engine.contract import Stop
from swapjudge.evidence import Evidence
from swapjudge.report.markdown import to_markdown
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summarize import summarize
from swapjudge.report.summary import Cost, Facts, Status, Summary
from swapjudge.report.text import count, percent
from swapjudge.runs.comparison import Comparison
from swapjudge.runs.results import PairResult, write_results
from swapjudge.store.folder import RunFolder, replacing
from swapjudge.store.ledger import Failure
from swapjudge.store.stored import StoredRun
from swapjudge.swap import Pass

_PROBLEMS_KEPT = 20


@dataclass(frozen=True)
class Result:
    """A run's figures, and the folder that holds the rest."""

    folder: Path
    summary: Summary
    exit_status: int = field(repr=False)
    """What the command line would exit with."""

    def pairs(self) -> Iterator[PairResult]:
        """Each finished pair, as results.jsonl has it."""
        with RunFolder(self.folder).results.open("rb") as file:
            yield from (PairResult.model_validate_json(line) for line in file if line[-1:] == b"\n")

    def __str__(self) -> str:
        return "\n".join(self.summary.sentences)

    def _repr_markdown_(self) -> str:
        return to_markdown(self.summary)


def publish(
    comparison: Comparison, evidence: Evidence, *, stop: Stop | None = None, offline: bool = False
) -> Result:
    """Summarise under the manifest's report settings, and write the derived files."""
    stored = comparison.stored
    settings = ReportSettings.model_validate(stored.manifest.report)
    summary = summarize(evidence, facts_of(stored, _problems(comparison, evidence)), settings)
    try:
        with replacing(stored.folder.summary) as file:
            file.write(summary.model_dump_json(indent=2).encode() + b"\n")
        if not offline:
            write_results(comparison, evidence.outcomes.tolist())
    except OSError as error:
        warning = f"The files in {stored.folder.path} could not be brought up to date: {error}"
        summary = summary.model_copy(update={"warnings": [warning, *summary.warnings]})
        stop = stop or (None if offline else Stop("failed", warning))
    judged = summary.pairs.judged or summary.pairs.identical == summary.pairs.total
    status = exit_status(
        stop,
        failed_check=summary.check and not summary.passed,
        pending=summary.pairs.pending > 0,
        judged=bool(judged),
    )
    return Result(stored.folder.path, summary, status)


def exit_status(stop: Stop | None, *, failed_check: bool, pending: bool, judged: bool) -> int:
    if stop and stop.status == "interrupted":
        return 130
    if stop and stop.needs_change:
        return 2
    if failed_check:
        return 4
    if stop or pending:
        return 3
    return 0 if judged else 2


def facts_of(stored: StoredRun, problems: Counter[str]) -> Facts:
    manifest, ledger = stored.manifest, stored.ledger
    account = ledger.accounts[0]
    parameters = account.judge.parameters if account.parameters is None else account.parameters
    return Facts(
        status=cast(Status, manifest.status),
        reason=manifest.reason,
        judge=account.judge.name,
        judge_fingerprint=account.judge.fingerprint,
        parameters=parameters,
        order=manifest.order,
        served_models={
            model: calls for model, calls in sorted(account.served.items(), key=str) if model
        },
        cost=_cost(stored),
        problems=dict(sorted(problems.items(), key=lambda p: (-p[1], p[0]))[:_PROBLEMS_KEPT]),
        warnings=list(_warnings(stored)),
    )


def _cost(stored: StoredRun) -> Cost:
    ledger = stored.ledger
    usages = [account.usage for account in ledger.accounts]
    priced = all(account.judge.price for account in ledger.accounts)
    return Cost(
        usd=round(ledger.usd, 10) if priced else None,
        unconfirmed_usd=round(ledger.unconfirmed_usd, 10),
        budget_usd=stored.manifest.budget,
        calls=sum(account.replies for account in ledger.accounts),
        input_tokens=sum(usage.input for usage in usages),
        output_tokens=sum(usage.output for usage in usages),
        cache_read_tokens=sum(usage.cache_read for usage in usages),
        cache_write_tokens=sum(usage.cache_write for usage in usages),
        reasoning_tokens=sum(usage.reasoning for usage in usages),
    )


def _warnings(stored: StoredRun) -> Iterator[str]:
    manifest, ledger = stored.manifest, stored.ledger
    if damaged := ledger.damaged_lines:
        yield (
            f"calls.jsonl has {count(len(damaged), 'damaged line')}, the first at line "
            f"{damaged[0]}. A call whose reply is lost is pending, and may have been billed."
        )
    if manifest.report["min_consistency"] != manifest.threshold:
        yield f"The consistency threshold was {percent(manifest.threshold)} when this run began."
    for account in ledger.accounts:
        if "temperature" in account.judge.requested or account.parameters is None:
            continue
        if "temperature" not in account.parameters:
            yield (
                f"{account.judge.name} refuses temperature 0, so its own default was used. Some "
                "flips are then chance rather than position."
            )


def _problems(comparison: Comparison, evidence: Evidence) -> Counter[str]:
    ledger = comparison.stored.ledger
    troubled = [Pass.UNUSABLE, Pass.FAILED, *([Pass.PENDING] if ledger.errors else [])]
    problems: Counter[str] = Counter()
    for row, order in np.argwhere(np.isin(evidence.passes, troubled)).tolist():
        (key,) = comparison.keys(row, (order,))
        state = ledger.settled.get(key)
        if state is None:
            problem = ledger.errors.get(key)
        else:
            problem = state.message if isinstance(state, Failure) else state.problem
        if problem:
            problems[problem] += 1
    return problems
