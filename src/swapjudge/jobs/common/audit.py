"""The settings and the summary that the jobs without a win rate share."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from swapjudge.evidence import Ints
from swapjudge.report.cautions import served_changed
from swapjudge.report.document import Document
from swapjudge.report.gates import at_least
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import BaseSummary, Gate, RunInfo, base_fields
from swapjudge.report.tables import Table, judge_rows, run_table
from swapjudge.report.text import count, plain
from swapjudge.setup.settings import JobSettings
from swapjudge.stats.estimates import Record
from swapjudge.swap import Outcome

_NOT_JUDGED = ("unusable", "failed", "pending")
_WITHOUT_WIN_RATE = {"all", "check", "min_judged", "min_consistency"}


class AuditSettings(JobSettings):
    """The settings of a job without a win rate, to which most report settings do not apply."""

    unused = frozenset(ReportSettings.model_fields) - _WITHOUT_WIN_RATE


class Counts(Record):
    """How many pairs or rows ended in which way."""

    total: int
    judged: int
    unusable: int
    failed: int
    pending: int

    @classmethod
    def of(cls, outcomes: Ints) -> Self:
        found = np.bincount(outcomes, minlength=len(Outcome)).tolist()
        rest = {key: found[Outcome[key.upper()]] for key in _NOT_JUDGED}
        return cls(total=len(outcomes), judged=len(outcomes) - sum(rest.values()), **rest)

    def told(self, unit: str) -> str:
        rest = ", ".join(f"{n:,} {key}" for key, n in self if n and key in _NOT_JUDGED)
        return f"{self.judged:,} of {count(self.total, unit)} judged" + (rest and f" ({rest})")


class Audit(BaseSummary):
    """The summary of a run that has a judge, but no win rate."""

    def document(self, judged: str, tables: Sequence[Table]) -> Document:
        judge = Table("Judge", (), list(judge_rows(self)))
        return Document.of(self, [*tables, judge, run_table(self, ("done", judged))])


def audit_fields(
    info: RunInfo,
    settings: ReportSettings,
    counts: Counts,
    unit: str,
    *,
    sentences: Sequence[str],
    warnings: Sequence[str],
    gates: Sequence[Gate],
) -> dict[str, Any]:
    """Those of `Audit`, with what all such jobs say and check added to a job's own."""
    share = counts.judged / counts.total if counts.judged else None
    gates = [
        *gates,
        at_least("judged", f"The share of {unit}s judged", share, settings.min_judged),
    ]
    if counts.judged < counts.total:
        why = f": {plain(info.reason)}" if info.reason else "."
        sentences = [counts.told(unit) + why, *sentences]
    if len(info.served_models) > 1:
        warnings = [*warnings, served_changed(sorted(info.served_models))]
    return base_fields(info, settings, gates) | {
        "sentences": sentences,
        "warnings": [*info.warnings, *warnings],
    }


def bias_gate(flags: int, *, has_data: bool, too_few: str | None) -> Gate:
    """`too_few` says so if even a strong bias could not have shown. The gate then cannot pass."""
    found = f"{count(flags, 'test')} found a bias" if has_data else "Nothing was judged"
    text = f"{found}; the judge must be tested and show no bias."
    if has_data and too_few and not flags:
        has_data, text = False, too_few
    value = flags if has_data else None
    return Gate(name="unbiased", passed=value == 0, value=value, threshold=0, text=text)
