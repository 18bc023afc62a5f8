"""Takes a job's flows as far as the journal can answer them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pydantic import BaseModel

from swapjudge.flows import Answers, Flow, Round
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.job import Job
from swapjudge.store.manifest import Manifest


class SkippedCalls(BaseModel):
    """In run.json: the calls still due that a flow went on without, so that a replay does too."""

    passed_over: list[str] = []

    @classmethod
    def keep(cls, manifest: Manifest, keys: Iterable[bytes]) -> bool:
        """Whether that changes anything."""
        now = cls(passed_over=sorted(key.hex() for key in keys))
        if is_new := now != manifest.state(cls):
            manifest.keep(now)
        return is_new


def advance(flow: Flow, answers: Answers | None) -> Round | None:
    """The flow's next round, or None at its end. Its first round needs no answers."""
    try:
        return next(flow) if answers is None else flow.send(answers)
    except StopIteration:
        return None


def rounds_of(flow: Flow, answers: Answers) -> Iterator[Round]:
    """Stop at a round that `answers` cannot complete."""
    now = advance(flow, None)
    while now:
        yield now
        now = advance(flow, answers)


def replay(
    job: Job[Any], answers: JournalAnswers, see: Callable[[Round, bool], None] | None = None
) -> bytearray:
    """For each flow, whether it reached its end, and skipped no call that is still due.

    `see` is shown each round of the flows within the job's limit, and whether it is complete.
    """
    if see is None and (known := job.ended_flows(answers.is_due)) is not None:
        return known
    ended = bytearray()
    for flow in job.flows():
        if len(ended) == job.limit:
            see = None
        now, has_gaps = advance(flow, None), False
        while now:
            is_complete = answers.is_complete(now.asks)
            if see:
                see(now, is_complete)
            if not is_complete:
                break
            has_gaps = has_gaps or answers.has_gaps(now.asks)
            now = advance(flow, answers)
        ended.append(now is None and not has_gaps)
    return ended


def replay_stored(job: Job[Any]) -> bytearray:
    """As the last command left the job."""
    skipped = map(bytes.fromhex, job.stored.manifest.state(SkippedCalls).passed_over)
    return replay(job, JournalAnswers(job.stored.ledger, job.keys, skipped=skipped))
