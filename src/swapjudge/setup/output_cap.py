"""The output cap of each call: room for the judge's reasoning, but little more than it needs.

Too low a cap pays for a reply without a verdict. Too high a one is what a lost call costs the
budget, and some providers count it against their rate limit.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from swapjudge.errors import SettingsError
from swapjudge.evidence import Floats
from swapjudge.judges.cap_refusals import read_cap_refusal
from swapjudge.prompts.spec import PromptSpec
from swapjudge.store.ledger import JudgeTotals
from swapjudge.store.manifest import JudgeRecord

DEFAULT_CEILING = 65_536
OPENING_CAP = 8192  # until the replies show what is needed
_REPLIES_TO_LEARN_FROM = 8
_SMALL_CAP = 256  # holds a short explanation; the least, until replies show that less will do
_PLAIN_REPLY = 1024  # holds any reply without reasoning
_GROWTH = 4  # of a cap that proved too low
_HEADROOM = 1.25  # over a length that has been seen
# Reply lengths are taken as log-normal. This many deviations leave 3 in 1,000 cut off, which
# wastes 3% of the money at a reasoning judge's usual spread.
_DEVIATIONS = 2.75
# Few replies may be alike by chance, so they are mixed with this many at that usual spread.
_ASSUMED_REPLIES, _USUAL_SPREAD = 4, 1.0
_DENSE_BYTES_PER_TOKEN = 3
_THINKING_BUDGETS = ("budget_tokens", "thinking_budget", "thinkingBudget", "max_tokens")


def ceiling_for(given: int | None, prompt: PromptSpec, parameters: Mapping[str, Any]) -> int:
    """`given` is --max-tokens. A prompt file's own cap counts as given too."""
    if not given and "max_tokens" in prompt.model_fields_set and not _is_one_token(prompt):
        given = prompt.max_tokens
    thinking = _thinking_budget(parameters)
    if given and given <= thinking:
        raise SettingsError(
            f"An output cap of {given:,} leaves no room for a reply beside the thinking budget of "
            f"{thinking:,} in --param. Give --max-tokens {thinking + _PLAIN_REPLY} or more."
        )
    return given or max(DEFAULT_CEILING, thinking + OPENING_CAP)


def answer_cap(given: int | None, parameters: Mapping[str, Any]) -> int:
    """The one cap of a model that generates. `given` is --max-tokens."""
    return given or _thinking_budget(parameters) + OPENING_CAP


def planning_cap(judge: JudgeRecord) -> int:
    """A cap to plan with, which no reply changes, so that a resumed job makes the same plan."""
    if judge.max_tokens != DEFAULT_CEILING:
        return judge.max_tokens
    return 16 if judge.prompt.name == "verdict" else judge.prompt.max_tokens


class OutputCaps:
    """Chooses one judge's output caps, from its replies so far and its server's refusals."""

    def __init__(self, totals: JudgeTotals, *, has_budget: bool) -> None:
        judge, thinking = totals.judge, _thinking_budget(totals.judge.requested)
        self._totals = totals
        self._has_budget = has_budget
        self._ceiling = judge.max_tokens
        self._least = thinking and thinking + _PLAIN_REPLY
        self._context = math.inf
        self._room: dict[bytes, int] = {}
        """The cap that each refused call was lowered to."""
        self._too_low: dict[bytes, int] = {}
        """The cap that each call which is being sent again was cut off at."""
        self._is_one_token = _is_one_token(judge.prompt) and self._ceiling == DEFAULT_CEILING
        self._usual, self._tight = OPENING_CAP, _SMALL_CAP
        self._relearn_at = 0
        # Asking again for only the answers that pass a lower cap would favour short ones.
        self.is_fixed = judge.prompt.generates

    def choose(self, key: bytes, size: int, affordable: float, *, generous: bool = False) -> int:
        """`generous`: a second try would take long, so any room that costs nothing is given."""
        totals = self._totals
        if self.is_fixed:
            return self._within_room(key, size, self._ceiling) if self._room else self._ceiling
        if totals.replies >= self._relearn_at:
            self._learn()
        cap, tight = self._usual, self._tight
        if generous and cap > 1 and not self._has_budget:
            cap = max(cap, OPENING_CAP)
        if cap <= affordable and not (totals.cuts or self._room or self._least):
            return min(cap, self._ceiling)  # nearly every call
        if cut := totals.cuts.get(key):
            cap, tight = max(_GROWTH * cut.cap, OPENING_CAP), max(2 * cut.cap, _SMALL_CAP)
        if cap > affordable:
            cap = min(cap, max(_rounded(affordable), tight))
        return self._within_room(key, size, cap)

    def _within_room(self, key: bytes, size: int, cap: int) -> int:
        room = max(self._context - size // _DENSE_BYTES_PER_TOKEN, _SMALL_CAP)
        if cut := self._totals.cuts.get(key):
            room = self._context - cut.input if cut.input else math.inf
        cap = int(max(min(cap, room), self._least))
        return min(cap, self._room.get(key, cap), self._ceiling)

    def can_grow(self, key: bytes, cap: int, input_tokens: int, output_tokens: int) -> bool:
        """Whether a call that was just cut off at `cap` may end with a higher one."""
        self._relearn_at = 0
        earlier = self._totals.cuts.get(key)
        if earlier and cap > earlier.cap and 0 < output_tokens <= earlier.output:
            return False  # more room changed nothing, so the server's context ends it
        room = min(self._context - input_tokens, self._room.get(key, math.inf))
        if can_grow := cap < self._ceiling and room > _HEADROOM * cap:
            self._too_low[key] = cap
        return can_grow

    def heed(self, key: bytes, size: int, cap: int, message: str) -> bool:
        """Learn from a refusal of a call with this cap. Whether another cap may be accepted."""
        refusal = read_cap_refusal(message, cap)
        if refusal is None:
            return False
        if refusal.least:
            self._least = max(self._least, refusal.least)
            return cap < refusal.least <= min(self._ceiling, self._room.get(key, math.inf))
        if refusal.context and refusal.prompt:
            room = refusal.context - refusal.prompt
        elif refusal.most:
            room = refusal.most
        else:
            guess = refusal.context - size // _DENSE_BYTES_PER_TOKEN
            room = guess if _SMALL_CAP <= guess < cap else cap // _GROWTH
        if room < cap and key in self._room:
            room = min(room, cap // 2)  # what the server states has proved too high
        too_low = self._too_low.get(key, min(self._tight, _SMALL_CAP) - 1)
        if not too_low < room < cap or room < self._least:
            return False
        self._room[key] = room
        self._context = refusal.context or self._context
        if refusal.most and not refusal.context:
            self._ceiling = min(self._ceiling, refusal.most)
        return True

    def _learn(self) -> None:
        replies, lengths = self._totals.replies, self._totals.recent_outputs
        self._relearn_at = replies + 1 + min(replies // 8, len(lengths))
        if self._is_one_token and not self._totals.was_cut:
            self._usual = self._tight = 1
        elif len(lengths) < _REPLIES_TO_LEARN_FROM:
            self._usual = max([OPENING_CAP, *lengths])
            self._tight = max([min(_SMALL_CAP, planning_cap(self._totals.judge)), *lengths])
        else:
            ordered = np.sort(np.fromiter(lengths, dtype=float))
            needed = _rarely_passed(ordered)
            self._tight = math.ceil(_HEADROOM * _quantile(ordered, 0.9))
            spare = 0 if self._has_budget else min(_GROWTH * needed, _PLAIN_REPLY)
            self._usual = max(needed, spare)


def _rarely_passed(ordered: Floats) -> int:
    logs = np.log(np.maximum(ordered, 1))
    squares = len(logs) * logs.var() + _ASSUMED_REPLIES * _USUAL_SPREAD**2
    spread = math.sqrt(squares / (len(logs) + _ASSUMED_REPLIES))
    # A judge that reasons only now and then has a longer tail than the fit.
    seen = _HEADROOM * _quantile(ordered, 0.997)
    return _rounded(max(math.exp(logs.mean() + _DEVIATIONS * spread), seen))


def _quantile(ordered: Floats, share: float) -> float:
    return float(ordered[math.ceil(share * (len(ordered) - 1))])


def _rounded(tokens: float) -> int:
    return 32 * math.ceil(tokens / 32)


def _is_one_token(prompt: PromptSpec) -> bool:
    return prompt.max_tokens == 1


def _thinking_budget(parameters: Mapping[str, Any]) -> int:
    """Vendors nest it differently, as in thinking.budget_tokens or reasoning.max_tokens."""
    found = 0
    for name, value in parameters.items():
        if isinstance(value, Mapping) and name != "response_format":
            found = max(found, _thinking_budget(value))
        elif name in _THINKING_BUDGETS and isinstance(value, int):
            found = max(found, value)
    return found
