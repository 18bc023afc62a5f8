"""`--dry-run`: what a job would send, cost and take, without a call."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from rich.console import Console
from rich.text import Text

from swapjudge.calls import Question, Usage
from swapjudge.engine.contract import request_size
from swapjudge.engine.prices import Price
from swapjudge.errors import inert
from swapjudge.evidence import Ints
from swapjudge.pairs import Message
from swapjudge.report.text import count, dollars, plain
from swapjudge.runs.comparison import Comparison
from swapjudge.runs.session import Session
from swapjudge.stats.estimates import Record
from swapjudge.store.table import BOTH

# Bytes of a token: English prose at best, code and other scripts at worst.
_LOOSE, _USUAL, _DENSE = 5.0, 4.0, 2.5
_OUTPUT_TOKENS = (5, 100, 400)
_LATENCY = (1.0, 10.0)
_BATCH_SECONDS = 86_400.0


class DryRun(Record):
    """Ranges are (low, high). They rest on the text's size and on any replies in the folder."""

    judge: str
    calls: int
    """Still to be sent."""
    calls_stored: int
    calls_in_batches: int = 0
    """Submitted, and not yet collected."""
    batch: bool = False
    """Whether the prices and the time are those of the batch API."""
    input_tokens: int
    output_tokens: int
    usd: tuple[float, float] | None
    worst_usd: float | None
    """With a token for each byte, and every reply as long as it may be."""
    examples_share: float
    """The part of the input that is few-shot examples."""
    examples_usd: float | None
    budget_left_usd: float | None
    seconds: tuple[float, float]
    paced_by: str
    messages: list[list[Message]]
    """One item's messages in each of its orders."""


@dataclass
class _Totals:
    calls: int = 0
    size: int = 0
    examples: int = 0
    worst: float = 0.0


def estimate(session: Session, comparison: Comparison, sample: Ints) -> DryRun:
    def due() -> Iterator[tuple[bytes, Question]]:
        for row in sample.tolist():
            orders = comparison.planned(row)
            keys = comparison.keys(row, orders)
            if any(map(session.backlogs[0].lacks, keys)):
                yield from zip(keys, comparison.questions(row, orders), strict=True)

    first = next((row for row in sample.tolist() if comparison.planned(row)), int(sample[0]))
    return estimate_calls(session, due(), comparison.questions(first, BOTH))


def estimate_calls(
    session: Session,
    calls: Iterable[tuple[bytes, Question]],
    preview: Sequence[Question],
    judge: int = 0,
) -> DryRun:
    ledger, cap = session.stored.ledger, session.stored.manifest.budget
    account = ledger.accounts[judge]
    record, batch = account.judge, session.settings.batch and session.setups[judge].has_batches
    price = record.batch_price if batch else record.price
    totals = _totals(session, calls, judge, price)
    left = None if cap is None else max(cap - ledger.usd - ledger.unconfirmed_usd, 0)
    output = [min(tokens, record.max_tokens) for tokens in _OUTPUT_TOKENS]
    if account.usage.output:
        mean = account.usage.output / account.replies
        output = [round(min(mean * factor, record.max_tokens)) for factor in (0.8, 1, 1.25)]

    def usd(size: float, output_tokens: int) -> float:
        each = Usage(round(size / max(totals.calls, 1)), output_tokens)
        return totals.calls * price.cost(each) if price else 0.0

    tokens = round(totals.size / _USUAL)
    seconds, paced_by = _duration(session, judge, totals.calls, tokens + totals.calls * output[1])
    if batch:
        seconds, paced_by = _batch_duration(totals, usd(tokens, output[1]), left)
    return DryRun(
        judge=record.name,
        calls=totals.calls,
        calls_stored=account.replies,
        calls_in_batches=sum(b.judge == judge for b in ledger.batches.by_key.values()),
        batch=batch,
        input_tokens=tokens,
        output_tokens=totals.calls * output[1],
        usd=(usd(totals.size / _LOOSE, output[0]), usd(totals.size / _DENSE, output[2]))
        if price
        else None,
        worst_usd=round(totals.worst, 10) if price else None,
        examples_share=totals.examples / max(totals.size, 1),
        examples_usd=usd(totals.examples / _USUAL, 0) if price else None,
        budget_left_usd=left,
        seconds=seconds,
        paced_by=paced_by,
        messages=[question.messages for question in preview],
    )


def _totals(
    session: Session, calls: Iterable[tuple[bytes, Question]], judge: int, price: Price | None
) -> _Totals:
    record = session.stored.manifest.judges[judge]
    totals, seen = _Totals(), set(session.stored.ledger.batches.by_key)
    for key, question in calls:
        if key in seen or not session.backlogs[judge].lacks(key):
            continue
        seen.add(key)
        size = request_size(question)
        shared = question.messages[: question.form.shared_messages]
        totals.calls += 1
        totals.size += size
        totals.examples += sum(len(m["content"].encode()) for m in shared if m["role"] != "system")
        totals.worst += price.worst(size, record.max_tokens) if price else 0.0
    return totals


def _duration(
    session: Session, judge: int, calls: int, tokens: int
) -> tuple[tuple[float, float], str]:
    settings, concurrency = session.settings, session.setups[judge].concurrency
    minutes = 60 / max(len(settings.base_url), 1)
    floor, limit = max(
        (calls * minutes / settings.rpm if settings.rpm else 0.0, "--rpm"),
        (tokens * minutes / settings.tpm if settings.tpm else 0.0, "--tpm"),
    )
    fast, slow = (-(-calls // concurrency) * latency for latency in _LATENCY)
    if floor < slow:
        assumed = f"{concurrency} calls at once, of {_LATENCY[0]:g} to {_LATENCY[1]:g} s each"
        limit = f"{limit}, and {assumed}" if floor > fast else assumed
    return (max(floor, fast), max(floor, slow)), limit


def _batch_duration(
    totals: _Totals, usual: float, left: float | None
) -> tuple[tuple[float, float], str]:
    """A wave is as many calls as the money left would cover at their worst."""
    waves, unsent = min(totals.calls, 1), totals.calls
    if left is not None and totals.worst > left:
        waves = 0
        while (calls := min(unsent, int(left / totals.worst * totals.calls))) > 0:
            waves, unsent, left = waves + 1, unsent - calls, left - usual * calls / totals.calls
    limit = "the provider's 24 hours for a batch"
    if waves > 1:
        limit += f", in about {waves:,} waves; a higher --budget makes fewer"
    return (0.0, waves * _BATCH_SECONDS), limit


def print_dry_run(dry: DryRun, console: Console) -> None:
    print_preview(dry.messages, console)
    for line in _lines(dry):
        console.print(Text(plain(line)))


def print_preview(orders: Sequence[Sequence[Message]], console: Console) -> None:
    for number, messages in enumerate(orders, 1):
        for message in messages:
            console.rule(f"order {number}: {message['role']}", align="left", style="dim")
            console.print(Text(inert(message["content"])), soft_wrap=True)
    console.rule("Dry run: nothing was sent", align="left")


def _lines(dry: DryRun) -> Iterator[str]:
    yield f"Calls: {dry.calls:,} to send to {dry.judge}; {count(dry.calls_stored, 'call')} stored."
    if dry.calls_in_batches:
        yield f"Open batches: {count(dry.calls_in_batches, 'more call')}, not counted below."
    yield f"Tokens: about {dry.input_tokens:,} in and {dry.output_tokens:,} out."
    if dry.usd is None or dry.worst_usd is None:
        yield "Cost: no price is known; give one with --price IN,OUT."
    else:
        low, high = map(dollars, dry.usd)
        cost, most = "Cost at batch prices" if dry.batch else "Cost", dollars(dry.worst_usd)
        yield f"{cost}: {low} to {high}, before cache discounts; at most {most}."
    if dry.examples_share:
        cost = f", about {dollars(dry.examples_usd)}" if dry.examples_usd else ""
        yield f"Examples: {dry.examples_share:.0%} of the input tokens{cost}."
    if dry.budget_left_usd is not None and dry.usd:
        short = ", which may end the run early" if dry.budget_left_usd < dry.usd[1] else ""
        yield f"Budget: {dollars(dry.budget_left_usd)} is left{short}."
    times = dict.fromkeys(str(timedelta(seconds=round(seconds))) for seconds in dry.seconds)
    yield f"Time: {' to '.join(times)}, going by {dry.paced_by}."
