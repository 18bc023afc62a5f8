"""What the runner needs to know of a command that judges."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from pydantic import BaseModel

from swapjudge.calls import Question
from swapjudge.engine.contract import Stop
from swapjudge.flows import Answers, Ask, Flow
from swapjudge.report.html.browser import Browser
from swapjudge.report.savings import Forecast
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import BaseSummary
from swapjudge.report.text import count
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.progress import Progress
from swapjudge.runner.session import Session
from swapjudge.setup.judge import Setup, set_up
from swapjudge.setup.settings import JobSettings
from swapjudge.store.stored import StoredRun

S = TypeVar("S", bound=BaseSummary, covariant=True)
ResultLine = dict[str, Any]
"""A row's result, as results.jsonl holds it."""


class Findings(NamedTuple, Generic[S]):
    """All that the report needs. It refers to no job, whose memory the statistics can so reuse."""

    summarize: Callable[[], S]
    has_result: bool
    """Whether anything could be judged."""
    browser: Browser | None = None


class Outlook(NamedTuple):
    """For the dry run of a job that may stop early."""

    later: Iterable[Ask]
    """All that may follow the round at which a replay has halted."""
    batch_rounds: int
    savings: Forecast


class Job(ABC, Generic[S]):
    """Says which calls a run needs and what their verdicts add up to. The runner does the rest."""

    kind: ClassVar[str]
    """Its name in run.json."""
    format: ClassVar = 2
    """The oldest folder format that can hold it. That is 1 only for the jobs of release 0.1."""
    settings_type: ClassVar[type[JobSettings]] = JobSettings
    may_add_judges: ClassVar[bool] = False
    """Whether a command may name some of the folder's judges, in any order, and new ones."""
    needs_costs: ClassVar[bool] = False
    """Whether its flows ask what their calls cost, which takes memory for every call."""
    waits_for_slow_calls: ClassVar[bool] = False
    """A round that may skip late calls then skips only those that this command has given up."""
    reply_tokens: ClassVar = (5, 100, 2000)  # a bare verdict, an explanation, and reasoning
    """Low, likely and high, for a dry run without replies to go by."""
    reply_seconds: ClassVar = (1.0, 10.0)

    unit = "pair"
    """What one flow judges."""
    lanes: Mapping[int, str] = {}
    """The names of judges that are asked side by side, by number. The flows go to them in turn."""
    limit: int | None = None
    """Send only this many of the flows."""
    flows_per_row = 1
    """Such as one for each judge or sample. The user's --limit counts rows, not flows."""
    max_calls: int | None = None
    may_stop_early = False
    """Whether `observe` must also see the results of earlier commands."""

    def __init__(self, stored: StoredRun) -> None:
        self.stored = stored

    @property
    def report_settings(self) -> ReportSettings:
        return ReportSettings.model_validate(self.stored.manifest.report)

    @classmethod
    def judges(cls, settings: Any) -> list[Setup]:
        return [set_up(settings)]

    @classmethod
    @abstractmethod
    def from_input(cls, session: Session, settings: Any) -> Self:
        """Check the whole input. Texts go to the run's `texts`, and state to `manifest.keep`."""

    @classmethod
    def from_folder(cls, stored: StoredRun) -> Self:
        return cls(stored)

    def save(self) -> None:
        """Write what `from_folder` reads, besides the texts and the state."""

    @abstractmethod
    def flows(self) -> Iterable[Flow]:
        """In the order of work. Each call gives them anew."""

    @abstractmethod
    def keys(self, ask: Ask) -> list[bytes]:
        """For each call, a hash of all that decides its reply."""

    @abstractmethod
    def questions(self, ask: Ask) -> list[Question]: ...

    def may_start_flow(self) -> bool:
        """Whether another flow may start beside those under way. If none is, one starts anyway."""
        return True

    def preview(self) -> list[Question]:
        """What a dry run shows."""
        asks = (ask for flow in self.flows() for now in islice(flow, 1) for ask in now.asks)
        return [question for ask in islice(asks, 1) for question in self.questions(ask)[:2]]

    def result(self, ask: Ask) -> ResultLine | None:
        """The line to show for a row whose calls have just ended, while the run goes on."""
        return None

    def observe(self, ask: Ask, line: ResultLine, progress: Progress) -> Stop | None:
        """Count a result, and say if more calls would be wasted."""
        return None

    def describe(self, progress: Progress, answers: Answers) -> None:
        """A round is about to be sent. Without this, progress is a count of the flows."""

    def ended_flows(self, is_due: Callable[[bytes], bool]) -> bytearray | None:
        """A large job may say here which flows lack no call, to spare a replay of each."""
        return None

    def is_finished(self, ended: bytearray) -> bool:
        """`ended` says of each flow whether a replay has just taken it to its end."""
        return all(ended)

    def ending(self, stop: Stop | None, ended: bytearray) -> Stop | None:
        """Why the run is not complete, given why sending stopped."""
        left = ended[: self.limit].count(0)
        if stop and (left or stop.status != "limit"):
            return stop
        if left:
            failed = count(left, self.unit)
            return Stop(
                "failed", f"The calls of {failed} failed. The same command sends them again."
            )
        if all(ended):
            return None
        rows = (self.limit or 0) // self.flows_per_row
        return Stop("limit", f"--limit is {rows}. Without it, the same command asks for the rest.")

    def forecast(self, session: Session, answers: JournalAnswers) -> BaseModel | None:
        """A dry run of its own, where the calls that come next say little of the whole job.

        The job serves nothing else afterwards, so this may change it.
        """
        return None

    def outlook(self) -> Outlook | None:
        """After a replay."""
        return None

    @abstractmethod
    def results(self) -> Iterable[ResultLine]:
        """Each finished row once, after a replay."""

    @abstractmethod
    def findings(self) -> Findings[S]:
        """After a replay."""
