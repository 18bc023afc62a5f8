"""`swapjudge generate --dry-run`: the calls of every turn, priced at the length of an answer."""

from collections.abc import Iterator
from typing import Any, ClassVar

from swapjudge.calls import Usage
from swapjudge.flows import Ask, Flow, Round
from swapjudge.jobs.generate.conversations import Conversations
from swapjudge.judges.dialect import BYTES_PER_TOKEN
from swapjudge.report.dry_run import DryRun
from swapjudge.report.text import dollars
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.estimate import BATCH_SECONDS
from swapjudge.store.ledger import is_verdict

ANSWER_TOKENS = (100, 500, 4000)  # a short answer, a usual one, and reasoning
ANSWER_SECONDS = (2.0, 60.0)


class GenerateDryRun(DryRun):
    """`judge` is the model that would answer. `calls` counts every turn and sample."""

    asked: ClassVar[str] = "model"

    def _lines(self) -> Iterator[str]:
        for line in super()._lines():
            yield line
            if self.worst_usd and line.startswith("Cost"):
                yield f"At most: {dollars(self.worst_usd)}, if every answer fills the output cap."


class GuessedConversations(Conversations):
    """Takes each conversation to its end, with a made-up reply for each call that is due."""

    def __init__(self, real: Conversations, answers: JournalAnswers) -> None:
        super().__init__(real.stored, real.prompts, real.samples)
        self._answers, self._totals = answers, real.stored.ledger.judges[0]
        seen = self._totals.recent_outputs
        usual = sum(seen) // len(seen) if seen else ANSWER_TOKENS[1]
        self._made_up = b"." * BYTES_PER_TOKEN * min(usual, self._totals.judge.max_tokens or usual)
        self._unknown_answers: dict[bytes, int] = {}
        """For each call that is due: how many made-up replies it is sent."""

    def reply(self, key: bytes) -> bytes:
        return self._made_up if self._answers.is_due(key) else super().reply(key)

    def flow(self, number: int) -> Flow:
        """All its turns, as one round."""
        asks, unknown = [], 0
        turns = len(self.prompts[number // self.samples].turns)
        for turn, key in enumerate(self.keys(number, turns - 1)):
            asks.append(Ask(0, number, (turn,)))
            if self._answers.is_due(key):
                self._unknown_answers[key], unknown = unknown, unknown + 1
            elif not is_verdict(self.stored.ledger.states.get(key)):
                break
        yield Round(asks)

    def completed(self, dry: DryRun) -> GenerateDryRun:
        """`dry` is the runner's estimate, which knows of no turns and no answers that were cut."""
        model, fields, longer = self._totals.judge, dict[str, Any](dry), self._more_output(dry)
        fields["output_tokens"] += longer[1]
        if dry.usd and dry.calls and (price := model.batch_price if dry.batch else model.price):
            unknown = sum(self._unknown_answers.values()) * price.worst(model.max_tokens, 0)
            worst = round((dry.worst_usd or 0.0) + unknown, 10)
            known = dry.usd[0], dry.likely_usd or 0.0, dry.usd[1]
            low, likely, high = (
                min(usd + dry.calls * price.cost(Usage(0, round(tokens / dry.calls))), worst)
                for usd, tokens in zip(known, longer, strict=True)
            )
            fields |= {"usd": (low, high), "likely_usd": likely, "worst_usd": worst}
        if dry.calls and (later_turns := max(self._unknown_answers.values())):
            if dry.batch:
                fields["seconds"] = (0.0, dry.seconds[1] + later_turns * BATCH_SECONDS)
                fields["paced_by"] += ", and a batch for each turn"
            else:
                in_turn = (seconds * (later_turns + 1) for seconds in ANSWER_SECONDS)
                fields["seconds"] = tuple(map(max, dry.seconds, in_turn))
        return GenerateDryRun(**fields)

    def _more_output(self, dry: DryRun) -> list[int]:
        """Low, likely and high. An answer that was cut off will be no shorter than it was."""
        cap = self._totals.judge.max_tokens
        cuts = (self._totals.cuts.get(key) for key in self._unknown_answers)
        lengths = [cut.output or cut.cap for cut in cuts if cut]
        counted = [min(tokens, cap) for tokens in ANSWER_TOKENS]
        if dry.from_pilot:
            counted = [dry.output_tokens // max(dry.calls, 1)] * len(counted)
        again = (sum(lengths), sum(min(2 * n, cap) for n in lengths), cap * len(lengths))
        return [max(n - len(lengths) * each, 0) for n, each in zip(again, counted, strict=True)]
