"""`--dry-run`: what a job would send, cost and take, without a call."""

import math
from dataclasses import astuple, dataclass, field
from functools import cached_property
from statistics import fmean, pstdev
from typing import Any

from swapjudge.calls import Question, Usage
from swapjudge.engine.budget import Budget
from swapjudge.engine.contract import request_size
from swapjudge.engine.prices import Price
from swapjudge.flows import Round
from swapjudge.report.dry_run import DryRun
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.job import Job, Outlook
from swapjudge.runner.replay import replay
from swapjudge.runner.session import Session
from swapjudge.setup.call_pricing import CallPricing
from swapjudge.setup.judge import Setup
from swapjudge.setup.settings import JobSettings
from swapjudge.store.ledger import JudgeTotals

_BYTES_PER_TOKEN = (5.0, 4.0, 2.5)  # English prose at best, the likely, and code at worst
_INPUT_SPREAD = 0.05  # of the tokens for each byte, between a pilot and the rest
BATCH_SECONDS = 86_400.0
_WORST_TO_LIKELY = 4  # of a call's cost, once the output cap is learned
_PILOT_SIZES = 1000  # enough to know their mean


@dataclass
class _Calls:
    """One judge's calls that are due, and the sizes of some that have been answered."""

    totals: JudgeTotals
    setup: Setup
    settings: JobSettings
    job: Job[Any]
    sizes: list[int] = field(default_factory=list)
    pilot_sizes: list[int] = field(default_factory=list)
    example_bytes: int = 0

    def add(self, question: Question) -> None:
        self.sizes.append(request_size(question))
        shared = question.messages[: question.form.shared_messages]
        self.example_bytes += sum(
            len(m["content"].encode()) for m in shared if m["role"] != "system"
        )

    @property
    def is_batched(self) -> bool:
        return self.settings.batch and self.setup.has_batches

    @property
    def has_pilot(self) -> bool:
        return bool(self.pilot_sizes and self.totals.usage.input)

    @cached_property
    def usages(self) -> list[Usage]:
        """The mean call's: low, likely and high. Only once all calls are added."""
        totals, size = self.totals, fmean(self.sizes or [0])
        used, ceiling = totals.usage, totals.judge.max_tokens
        if not self.has_pilot:
            outputs = (1, 1, 1) if totals.judge.prompt.max_tokens == 1 else self.job.reply_tokens
            if totals.judge.prompt.generates:
                ceiling = ceiling or outputs[-1]  # a function has no cap
            guesses = zip(_BYTES_PER_TOKEN, outputs, strict=True)
            return [Usage(round(size / dense), min(out, ceiling)) for dense, out in guesses]
        tokens = size * used.input / totals.replies / fmean(self.pilot_sizes)
        # A reply that was cut off and sent again adds to the cost of the one that counts.
        output = used.output / max(totals.verdicts, totals.replies / 2)
        lengths = totals.recent_outputs
        spread = pstdev(lengths) / max(fmean(lengths), 1) + 1 / len(lengths)
        error = 2.5 * spread * math.sqrt(1 / len(lengths) + 1 / max(len(self.sizes), 1))
        usages = []
        for side in (-1, 0, 1):
            each = tokens * (1 + side * _INPUT_SPREAD)
            cached = each * used.cache_read / used.input
            usages.append(Usage(round(each), round(output * math.exp(side * error)), int(cached)))
        return usages

    @property
    def likely(self) -> Usage:
        return self.usages[1]

    @property
    def price(self) -> Price | None:
        return self.totals.judge.batch_price if self.is_batched else self.totals.judge.price

    def usd(self, usage: Usage) -> float:
        """For all these calls, if each uses so much."""
        totals, price = self.totals, self.price
        if not price or not totals.judge.price:
            return 0.0
        # The provider's own figures may be above the list.
        listed = totals.judge.price.cost(
            Usage(*(n // max(totals.replies, 1) for n in astuple(totals.usage)))
        )
        markup = totals.usd / (listed * totals.replies) if listed and totals.margin > 1 else 1.0
        return len(self.sizes) * price.cost(usage) * max(markup, 1.0)

    def worst_usd(self) -> float:
        price, cap = self.price, self.totals.judge.max_tokens
        return sum(price.worst(size, cap) for size in self.sizes) if price else 0.0


def estimate(session: Session, job: Job[Any], answers: JournalAnswers) -> DryRun:
    ledger, cap = session.stored.ledger, session.stored.manifest.budget
    judges, outlook = _due_calls(session, job, answers)
    main, calls = judges[0], sum(len(each.sizes) for each in judges)
    low, likely, high = (sum(each.usd(each.usages[side]) for each in judges) for side in range(3))
    left = None if cap is None else max(cap - ledger.usd - ledger.unconfirmed_usd, 0)
    seconds, paced_by = max(
        _batch_duration(each, left, outlook) if each.is_batched else _duration(each, judges)
        for each in judges
    )
    is_priced = all(each.totals.judge.price for each in judges)
    examples_share = sum(each.example_bytes for each in judges) / max(
        sum(sum(each.sizes) for each in judges), 1
    )
    examples_usd = sum(
        each.example_bytes / max(sum(each.sizes), 1) * each.usd(Usage(each.likely.input))
        for each in judges
    )
    savings = outlook.savings.expected(calls, likely if is_priced else None) if outlook else []
    by_judge = {
        job.lanes[number]: each.usd(each.likely) if each.totals.judge.price else None
        for number, each in zip(session.setups, judges, strict=True)
        if job.lanes
    }
    return DryRun(
        until_clear=savings,
        usd_by_judge=by_judge,
        judge=", ".join(
            dict.fromkeys(each.totals.judge.name for each in judges if each.sizes or not calls)
        ),
        calls=calls,
        calls_stored=ledger.replies,
        calls_in_batches=len(ledger.batches.by_key),
        batch=main.is_batched,
        from_pilot=all(each.has_pilot for each in judges if each.sizes or not calls),
        input_tokens=sum(len(each.sizes) * each.likely.input for each in judges),
        output_tokens=sum(len(each.sizes) * each.likely.output for each in judges),
        likely_usd=likely if is_priced else None,
        usd=(low, high) if is_priced else None,
        worst_usd=round(sum(each.worst_usd() for each in judges), 10) if is_priced else None,
        examples_share=examples_share,
        examples_usd=examples_usd if is_priced else None,
        budget_left_usd=left,
        seconds=seconds,
        paced_by=paced_by,
        messages=[question.messages for question in job.preview()],
    )


def _due_calls(
    session: Session, job: Job[Any], answers: JournalAnswers
) -> tuple[list[_Calls], Outlook | None]:
    ledger = session.stored.ledger
    pilots = [
        own if own.replies else ledger.reused.get(n, own) for n, own in enumerate(ledger.judges)
    ]
    judges = {
        number: _Calls(pilots[number], setup, setup.settings or session.settings, job)
        for number, setup in session.setups.items()
    }
    seen = set(ledger.batches.by_key)

    def see(now: Round, is_complete: bool) -> None:
        for ask in now.asks:
            calls = judges[ask.judge]
            if is_complete and len(calls.pilot_sizes) >= _PILOT_SIZES:
                continue
            for key, question in zip(job.keys(ask), job.questions(ask), strict=True):
                if not answers.is_due(key):
                    calls.pilot_sizes.append(request_size(question))
                elif key not in seen:
                    seen.add(key)
                    calls.add(question)

    replay(job, answers, see)
    if outlook := job.outlook():
        for ask in outlook.later:
            see(Round((ask,)), False)
    return list(judges.values()), outlook


def _duration(due: _Calls, judges: list[_Calls]) -> tuple[tuple[float, float], str]:
    """Judges on one endpoint share its rate."""
    settings, concurrency = due.settings, due.setup.concurrency
    endpoint = due.totals.judge.name, settings.base_url
    alike = [
        each for each in judges if (each.totals.judge.name, each.settings.base_url) == endpoint
    ]
    calls = sum(len(each.sizes) for each in alike)
    tokens = sum(len(each.sizes) * (each.likely.input + each.likely.output) for each in alike)
    minutes = 60 / max(len(settings.base_url), 1)
    floor, limit = max(
        (calls * minutes / settings.rpm if settings.rpm else 0.0, "--rpm"),
        (tokens * minutes / settings.tpm if settings.tpm else 0.0, "--tpm"),
    )
    latency = due.job.reply_seconds
    fast, slow = (-(-len(due.sizes) // concurrency) * seconds for seconds in latency)
    if floor <= slow:
        assumed = f"{concurrency} calls at once, of {latency[0]:g} to {latency[1]:g} s each"
        limit = f"{limit}, and {assumed}" if floor > fast else assumed
    return (max(floor, fast), max(floor, slow)), limit


def _batch_duration(
    due: _Calls, left: float | None, outlook: Outlook | None
) -> tuple[tuple[float, float], str]:
    """A round is as many calls as the money left would cover at their worst."""
    calls = unsent = len(due.sizes)
    rounds, budget, usd = 0, Budget(left, 0.0), due.usd(due.likely)
    pricing, size = CallPricing(due.totals, budget), round(fmean(due.sizes or [0]))
    while unsent:
        _, worst = pricing.cap_and_worst(b"", size, unsent)
        if rounds and not (due.has_pilot or pricing.caps.is_fixed):  # the cap is learned by then
            worst = min(worst, _WORST_TO_LIKELY * usd / calls)
        if not (sent := unsent if worst * unsent <= budget.left else int(budget.left / worst)):
            break
        rounds, unsent = rounds + 1, unsent - sent
        budget.used += usd * sent / calls
    limit = "the provider's 24 hours for a batch"
    if outlook and outlook.batch_rounds > rounds > 0:
        rounds = outlook.batch_rounds
        limit += f", in up to {rounds} rounds"
    elif rounds > 1:
        limit += f", in about {rounds:,} waves; a higher --budget makes fewer"
    return (0.0, rounds * BATCH_SECONDS), limit
