"""`swapjudge best-of --dry-run`: every round's calls and cost, though verdicts decide the later."""

from collections.abc import Iterator, Sequence

from swapjudge.calls import Verdict
from swapjudge.flows import Ask, Flow, Round
from swapjudge.jobs.best_of.bracket import Bracket, most_calls, most_rounds
from swapjudge.jobs.best_of.items import BestOfItems
from swapjudge.report.dry_run import DryRun
from swapjudge.report.text import count
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.estimate import BATCH_SECONDS
from swapjudge.runner.replay import rounds_of
from swapjudge.store.call_states import CallState

_TIES_IN_256 = 26  # a tenth of the verdicts


class BestOfDryRun(DryRun):
    """`calls` is the likely number, since verdicts decide the later ones."""

    most_calls: int
    """Whatever the verdicts. Only a call that brings none can add another."""
    rounds: int
    """The most that a prompt may still need."""
    round_robin_calls: int
    """For every two answers of those prompts, in both orders."""

    def _lines(self) -> Iterator[str]:
        for line in super()._lines():
            yield line
            if self.calls and line.startswith("Calls:"):
                yield (
                    f"That is the likely number. It is {self.most_calls:,} at most, in up to "
                    f"{count(self.rounds, 'round')}; every two answers in both orders would take "
                    f"{self.round_robin_calls:,}."
                )


class GuessedVerdicts(JournalAnswers):
    """Plays each bracket to its end, with made-up verdicts for the calls that are due."""

    def __init__(self, items: BestOfItems, repeats: set[bytes]) -> None:
        super().__init__(items.stored.ledger, items.keys, repeats=repeats)
        self._items = items

    def to(self, ask: Ask) -> list[CallState | None]:
        states = zip(super().to(ask), self._keys(ask), strict=True)
        return [state or _made_up(key) for state, key in states]

    def flow(self, row: int) -> Flow:
        """All of a prompt's calls, as one round."""
        if asks := [ask for asks in self._rounds(row) for ask in asks]:
            yield Round(asks)

    def completed(self, dry: DryRun, rows: Sequence[int]) -> BestOfDryRun:
        """`dry` is the estimate of these rows' flows."""
        most = rounds = round_robin = 0
        for row in rows:
            played, size = self._rounds(row), self._items.prompts[row].size
            done = next((n for n, asks in enumerate(played) if not self.is_complete(asks)), None)
            if done is not None:
                keys = {key for asks in played[: done + 1] for a in asks for key in self._keys(a)}
                most += most_calls(size) - sum(not self.is_due(key) for key in keys)
                rounds = max(rounds, most_rounds(size) - done, len(played) - done)
                round_robin += size * (size - 1)
        most = max(most - dry.calls_in_batches, dry.calls)
        fields = dict(dry)
        if dry.worst_usd:
            fields["worst_usd"] = round(dry.worst_usd * most / dry.calls, 10)
        if dry.batch and dry.calls:
            waves = round(dry.seconds[1] / BATCH_SECONDS)
            fields["seconds"] = (0.0, (waves + rounds - 1) * BATCH_SECONDS)
            fields["paced_by"] = "the provider's 24 hours for each round's batch" + (
                ", and more batches than rounds; a higher --budget makes fewer" * (waves > 1)
            )
        return BestOfDryRun(**fields, most_calls=most, rounds=rounds, round_robin_calls=round_robin)

    def _rounds(self, row: int) -> list[Sequence[Ask]]:
        if (size := self._items.prompts[row].size) < 2:
            return []
        return [now.asks for now in rounds_of(Bracket(row, size).flow(), self)]


def _made_up(key: bytes) -> Verdict:
    return Verdict(tie=True) if key[0] < _TIES_IN_256 else Verdict(option=key[1] % 2)
