"""What the journal can tell a job's flows, and which calls are still due."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from swapjudge.flows import Ask
from swapjudge.prompts.answers import CUT_OFF
from swapjudge.setup.output_cap import DEFAULT_CEILING
from swapjudge.store.call_states import CallState
from swapjudge.store.ledger import Ledger, is_verdict
from swapjudge.store.records import JournalLine
from swapjudge.store.reuse import ReusableReplies


class JournalAnswers:
    """The `Answers` of a job's flows. A call in `repeats` counts as due until it ends again."""

    def __init__(
        self,
        ledger: Ledger,
        keys: Callable[[Ask], list[bytes]],
        *,
        repeats: Iterable[bytes] = (),
        skipped: Iterable[bytes] = (),
    ) -> None:
        self.repeats = set(repeats)
        self.skipped = set(skipped)
        """Late calls that hold up no round."""
        self._take: Callable[[bytes], bool] | None = None
        self._keys = keys
        self._ledger = ledger
        self._states = self._ledger.states

    def is_due(self, key: bytes) -> bool:
        if key in self._states and key not in self.repeats:
            return False
        if self._take and self._take(key):
            self.repeats.discard(key)
            return False
        return True

    @contextmanager
    def reusing(
        self, others: ReusableReplies | None, write: Callable[[JournalLine], None]
    ) -> Iterator[None]:
        """Meanwhile a call is not due if `others` has its reply, which `write` then keeps."""
        self._take = partial(others.take, write) if others else None
        try:
            yield
        finally:
            self._take = None

    def to(self, ask: Ask) -> list[CallState | None]:
        return [None if key in self.repeats else self._states.get(key) for key in self._keys(ask)]

    def cost(self, keys: Iterable[bytes]) -> tuple[float, float]:
        costs = [self._ledger.costs[key] for key in keys]
        return sum(c.billed + c.unbilled for c in costs), sum(c.lost for c in costs)

    def is_complete(self, asks: Iterable[Ask]) -> bool:
        """Whether a round of these can go on."""
        for ask in asks:
            if not self._states:  # spares a new run the hashing
                return False
            for key in self._keys(ask):
                if self.is_due(key) and key not in self.skipped:
                    return False
        return True

    def has_gaps(self, asks: Iterable[Ask]) -> bool:
        """Whether a round of these goes on without calls that are still due."""
        return bool(self.skipped) and any(None in self.to(ask) for ask in asks)


def calls_to_repeat(ledger: Ledger, *, retry_failed: bool) -> set[bytes]:
    """Calls that have ended without a verdict, and that this command sends again."""
    keys = set(ledger.batches.by_key)
    for totals in ledger.judges:
        ceiling = totals.judge.max_tokens
        for key, cut in totals.cuts.items():
            # A run from when the cap was fixed stays finished, unless its user raises the cap.
            was_at_ceiling = cut.cap >= cut.ceiling if cut.ceiling else ceiling != DEFAULT_CEILING
            if was_at_ceiling and cut.cap < ceiling:
                keys.add(key)
    if retry_failed:
        keys |= {key for key, state in ledger.states.items() if not is_verdict(state)}
        for totals in ledger.judges:  # an answer that was cut off is kept, and so has not failed
            keys |= {key for key, cut in totals.cuts.items() if cut.is_by_server}
            # Asking for a longer one has failed, which removes the cut.
            keys |= {k for k, s in ledger.states.items() if s == CUT_OFF and k not in totals.cuts}
    return {key for key in keys if key in ledger.states}
