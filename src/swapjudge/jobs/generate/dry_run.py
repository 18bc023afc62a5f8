"""`swapjudge generate --dry-run`: the calls of every turn, priced at the length of an answer."""

import math
from collections.abc import Iterator
from typing import Any, ClassVar

from swapjudge.calls import Usage
from swapjudge.flows import Ask, Flow, Round
from swapjudge.jobs.generate.conversations import Conversations
from swapjudge.judges.dialect import BYTES_PER_TOKEN
from swapjudge.report.dry_run import DryRun
from swapjudge.report.text import dollars
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.session import Session
from swapjudge.store.ledger import is_verdict

# Each is (low, likely, high), for a run without replies to go by.
_OUTPUT_TOKENS = (100, 500, 4000)  # a short answer, a usual one, and reasoning
_INPUT_SCALE = (0.8, 1.0, 1.6)  # English prose at best, code at worst
_LATENCY = (2.0, 60.0)
_DAY = 86_400.0


class GenerateDryRun(DryRun):
    """`judge` is the model that would answer. `calls` counts every turn and sample."""

    asked: ClassVar[str] = "model"

    def _lines(self) -> Iterator[str]:
        for line in super()._lines():
            yield line
            if self.worst_usd and line.startswith("Cost"):
                yield f"At most: {dollars(self.worst_usd)}, if every answer fills the output cap."


class Outlook(Conversations):
    """Takes each conversation to its end, with a made-up reply for each call that is due."""

    def __init__(self, real: Conversations, session: Session, repeats: set[bytes]) -> None:
        super().__init__(real.stored, real.prompts, real.samples)
        ledger = real.stored.ledger
        self.answers = JournalAnswers(
            ledger, lambda ask: self.keys(ask.row, ask.orders[0])[-1:], repeats=repeats
        )
        self._session, self._totals = session, ledger.judges[0]
        seen = self._totals.recent_outputs
        usual = sum(seen) // len(seen) if seen else _OUTPUT_TOKENS[1]
        self._made_up = b"." * BYTES_PER_TOKEN * min(usual, self._totals.judge.max_tokens or usual)
        self._unknown_answers: dict[bytes, int] = {}
        """For each call that is due: how many made-up replies it is sent."""

    def reply(self, key: bytes) -> bytes:
        return self._made_up if self.answers.is_due(key) else super().reply(key)

    def flow(self, number: int) -> Flow:
        """All its turns, as one round."""
        asks, unknown = [], 0
        turns = len(self.prompts[number // self.samples].turns)
        for turn, key in enumerate(self.keys(number, turns - 1)):
            asks.append(Ask(0, number, (turn,)))
            if self.answers.is_due(key):
                self._unknown_answers[key], unknown = unknown, unknown + 1
            elif not is_verdict(self.stored.ledger.states.get(key)):
                break
        yield Round(asks)

    def completed(self, dry: DryRun) -> GenerateDryRun:
        """`dry` is the runner's estimate, which expects replies as short as verdicts."""
        model, fields = self._totals.judge, dict[str, Any](dry)
        fields["output_tokens"] = (outputs := self._outputs(dry))[1]
        if dry.usd and dry.calls and (price := model.batch_price if dry.batch else model.price):

            def usd(tokens_in: float, tokens_out: float) -> float:
                each = Usage(round(tokens_in / dry.calls), round(tokens_out / dry.calls))
                return dry.calls * price.cost(each)

            if dry.from_pilot:
                known = (dry.usd[0], dry.likely_usd or 0.0, dry.usd[1])
                more = (usd(0, tokens - dry.output_tokens) for tokens in outputs)
                costs = [sum(parts) for parts in zip(known, more, strict=True)]
            else:
                sides = zip(_INPUT_SCALE, outputs, strict=True)
                costs = [usd(scale * dry.input_tokens, tokens) for scale, tokens in sides]
            unknown = sum(self._unknown_answers.values()) * price.worst(model.max_tokens, 0)
            worst = round((dry.worst_usd or 0.0) + unknown, 10)
            low, likely, high = (min(cost, worst) for cost in costs)
            fields |= {"usd": (low, high), "likely_usd": likely, "worst_usd": worst}
        if dry.calls:
            fields["seconds"], fields["paced_by"] = self._duration(dry, outputs[1])
        return GenerateDryRun(**fields)

    def _outputs(self, dry: DryRun) -> list[int]:
        """Low, likely and high. An answer that was cut off will be no shorter than it was."""
        cap = self._totals.judge.max_tokens
        if not dry.from_pilot:
            return [dry.calls * min(tokens, cap or tokens) for tokens in _OUTPUT_TOKENS]
        cuts = (self._totals.cuts.get(key) for key in self._unknown_answers)
        lengths = [cut.output or cut.cap for cut in cuts if cut]
        others = dry.output_tokens * max(1 - len(lengths) / max(dry.calls, 1), 0)
        again = (sum(lengths), sum(min(2 * n, cap) for n in lengths), cap * len(lengths))
        return [max(round(others + tokens), dry.output_tokens) for tokens in again]

    def _duration(self, dry: DryRun, output: int) -> tuple[tuple[float, float], str]:
        settings, at_once = self._session.settings, self._session.setups[0].concurrency
        later_turns = max(self._unknown_answers.values(), default=0)
        if dry.batch:
            more = ", and a batch for each turn" * bool(later_turns)
            return (0.0, dry.seconds[1] + later_turns * _DAY), dry.paced_by + more
        minutes = 60 / max(len(settings.base_url), 1)
        floor, limit = max(
            (minutes * dry.calls / (settings.rpm or math.inf), "--rpm"),
            (minutes * (dry.input_tokens + output) / (settings.tpm or math.inf), "--tpm"),
        )
        waves = max(math.ceil(dry.calls / at_once), later_turns + 1)
        fast, slow = (max(waves * latency, floor) for latency in _LATENCY)
        assumed = f"{at_once} calls at once, of {_LATENCY[0]:g} to {_LATENCY[1]:g} s each"
        return (fast, slow), f"{limit}, and {assumed}" if floor else assumed
