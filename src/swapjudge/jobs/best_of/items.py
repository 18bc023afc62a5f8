"""The prompts of a best-of run: their calls, how far each bracket has come, and its result."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from swapjudge.calls import Question
from swapjudge.errors import SettingsError
from swapjudge.flows import Ask
from swapjudge.jobs.best_of.bracket import Bracket, BracketEnd, Match, shown_in
from swapjudge.jobs.best_of.stored import PromptSamples, StoredSample
from swapjudge.jobs.common.pair_items import PairItems, pass_of
from swapjudge.pairs import Pair, digest
from swapjudge.report.text import name
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.replay import rounds_of
from swapjudge.store.lines import add_input_columns
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import ABSENT, PairTable
from swapjudge.swap import Pass


class Played(NamedTuple):
    """One call of a bracket."""

    round: int
    shown: Match
    key: bytes
    pick: Pass


class BestOfItems:
    """Gives the calls of each prompt's bracket, and what their verdicts add up to."""

    def __init__(self, stored: StoredRun, prompts: Sequence[PromptSamples]) -> None:
        self.stored = stored
        self.prompts = prompts
        self.totals = stored.ledger.judges[0]
        self._salt = self.totals.judge.fingerprint.encode()
        self._answers = JournalAnswers(stored.ledger, self.keys)

    def keys(self, ask: Ask) -> list[bytes]:
        """Those that `run` gives the same two answers."""
        prompt = self.prompts[ask.row]
        shared = b"".join((self._salt, prompt.prompt, prompt.reference, *prompt.shown))
        return [
            digest(shared + prompt.sample(first).text + prompt.sample(second).text)
            for first, second in shown_in(ask, prompt.size)
        ]

    def questions(self, ask: Ask) -> list[Question]:
        prompt, question = self.prompts[ask.row], self.totals.prompt.question
        asked, reference, *shown = map(self.text, (prompt.prompt, prompt.reference, *prompt.shown))
        return [
            question(asked, [self.text(prompt.sample(n).text) for n in match], reference, shown)
            for match in shown_in(ask, prompt.size)
        ]

    def text(self, name: bytes) -> Any:
        return None if name == ABSENT else self.stored.texts.get(name)

    def about(self, sample: StoredSample) -> dict[str, Any]:
        """Its `model`, `id` and `columns`, and its text as `given`, where it has them."""
        return self.text(sample.about) or {}

    def played(self, row: int) -> tuple[BracketEnd | None, list[Played]]:
        """How a prompt's bracket finished, or None while a call is due; and its calls so far."""
        prompt, states = self.prompts[row], self.stored.ledger.states
        if prompt.size < 2:
            return BracketEnd("equal" if prompt.copies else "too_few"), []
        bracket, calls = Bracket(row, prompt.size), list[Played]()
        for number, now in enumerate(rounds_of(bracket.flow(), self._answers), 1):
            played = [
                Played(number, shown, key, pass_of(states.get(key)))
                for ask in now.asks
                for shown, key in zip(shown_in(ask, prompt.size), self.keys(ask), strict=True)
            ]
            calls += played
            if any(call.pick == Pass.PENDING for call in played):
                break
        return bracket.finish, calls

    def finishes(self) -> Iterator[BracketEnd | None]:
        return (self.played(row)[0] for row in range(len(self.prompts)))

    def result(self, row: int) -> dict[str, Any] | None:
        """Its line in results.jsonl; None while it is pending."""
        prompt, (finish, calls) = self.prompts[row], self.played(row)
        if finish is None:
            return None
        best = worst = None
        if finish.final:
            best, worst = (self._described(prompt.sample(n)) for n in finish.final)
        elif finish.ending == "equal":
            best = self._described(prompt.sample(0))
        line = {
            "id": prompt.id,
            "stratum": prompt.stratum,
            "outcome": finish.ending,
            "answers": prompt.given,
            "distinct": prompt.size,
            "best": best,
            "worst": worst,
            "calls": [self._call_line(prompt, call) for call in calls],
        }
        add_input_columns(line, self.text(prompt.extra) or {})
        return line

    def finals(self, finishes: Sequence[BracketEnd | None]) -> PairItems:
        """Each best against its worst, as a table of pairs in which A is the best."""
        table, columns = PairTable(), self.totals.prompt.spec.columns
        for prompt, finish in zip(self.prompts, finishes, strict=True):
            if finish and finish.final:
                with suppress(SettingsError):  # a lost text must not cost the report
                    texts = zip(columns, map(self.text, prompt.shown), strict=True)
                    shown = {column: text for column, text in texts if text}
                    pair = self._final(prompt, *map(prompt.sample, finish.final))
                    table.add(pair, self.stored.texts, flagged=False, shown=shown)
        return PairItems(self.stored, table)

    def _final(self, prompt: PromptSamples, best: StoredSample, worst: StoredSample) -> Pair:
        model_a, model_b = (self.about(sample).get("model") for sample in (best, worst))
        return Pair(
            id=prompt.id,
            prompt_id=prompt.id,
            prompt=self.text(prompt.prompt),
            answer_a=self.text(best.text),
            answer_b=self.text(worst.text),
            model_a=f"best: {name(model_a)}" if model_a else "best",
            model_b=f"worst: {name(model_b)}" if model_b else "worst",
            stratum=prompt.stratum,
            reference=self.text(prompt.reference),
            extra=self.text(prompt.extra) or {},
        )

    def _described(self, sample: StoredSample) -> dict[str, Any]:
        about = self.about(sample)
        described = {"number": sample.number, "length": sample.length}
        described |= {key: about[key] for key in ("id", "model") if key in about}
        add_input_columns(described, about.get("columns", {}))
        return described

    def _call_line(self, prompt: PromptSamples, call: Played) -> dict[str, Any]:
        has_verdict = call.pick <= Pass.TIE
        line = {
            "round": call.round,
            "shown": [prompt.sample(place).number for place in call.shown],
            "pick": call.pick.name.lower() if has_verdict else None,
            "key": call.key.hex(),
        }
        return line if has_verdict else line | {"problem": self.stored.ledger.problem(call.key)}
