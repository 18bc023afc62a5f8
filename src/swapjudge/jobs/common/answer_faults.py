"""Answers that hold something besides an answer, such as thinking, or that were cut off."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from swapjudge.inputs.generated import is_cut_off
from swapjudge.inputs.omissions import Omissions
from swapjudge.pairs import Message, Pair, Text
from swapjudge.prompts.thinking import OPENINGS, without_thinking
from swapjudge.report.text import count, name
from swapjudge.runner.run_info import AnswerWarnings
from swapjudge.store.manifest import Manifest

_ERROR = "$ERROR$"  # what FastChat and Arena-Hard store when a model's call fails
_NAMED_MODELS = 5

_Answers = set[tuple[str, str]]
"""By model and id, since one answer may be in many pairs."""


def checked_answers(
    pairs: Iterable[Pair],
    manifest: Manifest,
    *,
    strip_thinking: bool,
    note: Callable[[str], None],
    omissions: Omissions | None = None,
) -> Iterator[Pair]:
    """The pairs. After the last, each fault that was found is noted, and kept for the summary.

    So are `omissions`, which the reader of the pairs has noted already."""
    check = _Check(strip_thinking)
    for pair in pairs:
        pair.answer_a = check.answer(pair.answer_a, pair.model_a, pair.id)
        pair.answer_b = check.answer(pair.answer_b, pair.model_b, pair.id)
        if pair.extra:
            check.marks(pair)
        yield pair
    if check.thinking and strip_thinking:
        note(f"thinking is left out of {_told(check.thinking)}")
    warnings = list(check.warnings())
    lacking = _omitted(omissions) if omissions else ()
    manifest.keep(AnswerWarnings(answer_warnings=[*lacking, *warnings]))
    for warning in warnings:
        note(f"warning: {warning}")


class _Check:
    """Remembers which answers have which fault."""

    def __init__(self, strips: bool) -> None:
        self.failed: _Answers = set()
        self.thinking: _Answers = set()
        self.emptied: _Answers = set()
        self.cut_off: _Answers = set()
        self._strips = strips

    def warnings(self) -> Iterator[str]:
        if self.failed:
            yield (
                f"{_ERROR}, the mark of a failed call, stands in {_told(self.failed)}, and is "
                "judged like any text. Generate those again, or remove their rows."
            )
        if self.thinking and not self._strips:
            yield (
                f"The judge sees the model's thinking in {_told(self.thinking)}. "
                "--strip-thinking leaves it out."
            )
        if self.emptied:
            yield f"There is nothing but thinking in {_told(self.emptied)}, judged as empty."
        if self.cut_off:
            yield (
                f"An output limit cut off {_told(self.cut_off)}, judged as they stand, which may "
                "count against their model. To finish them, generate with a higher --max-tokens."
            )

    def marks(self, pair: Pair) -> None:
        """A conversation counts once, however many of its turns are pairs."""
        for side, model in (("_a", pair.model_a), ("_b", pair.model_b)):
            if is_cut_off(pair.extra, side):
                self.cut_off.add((model, pair.id.removesuffix(f":{pair.extra.get('turn')}")))

    def answer(self, text: Text | None, model: str, pair: str) -> Text | None:
        if not isinstance(text, list):
            return text and self._reply(text, model, pair)
        return [
            Message(role="assistant", content=self._reply(turn["content"], model, pair))
            if turn["role"] == "assistant"
            else turn
            for turn in text
        ]

    def _reply(self, text: str, model: str, pair: str) -> str:
        if "$" in text and text.strip() == _ERROR:
            self.failed.add((model, pair))
        # Enough for a warning, and several times as quick as looking for every mark.
        is_suspect = "<" in text or "[" in text or "\u25c1" in text or text.startswith(OPENINGS)
        if not (is_suspect or self._strips):
            return text
        rest = without_thinking(text)
        if len(rest) == len(text):
            return text
        self.thinking.add((model, pair))
        if not self._strips:
            return text
        if not rest.strip():
            self.emptied.add((model, pair))
        return rest.strip()


def _omitted(omissions: Omissions) -> Iterator[str]:
    if lacking := omissions.not_generated:
        yield (
            f"The input lacks {count(lacking.total(), 'answer')} that `generate` was to write "
            f"({_by_model(lacking)}), and its report says why. A missing answer is in no figure, "
            "so it does not count against its model."
        )
    if skipped := omissions.skipped_prompts:
        yield (
            f"--skip-unmatched left out {skipped:,} of {count(omissions.prompts, 'prompt')}, as "
            f"answers are missing ({_by_model(omissions.unanswered)}). Those prompts may differ "
            "from the rest."
        )


def _told(answers: _Answers) -> str:
    return f"{count(len(answers), 'answer')} ({_by_model(Counter(model for model, _ in answers))})"


def _by_model(counts: Counter[str]) -> str:
    """With names as the tables give them, which a page to publish knows how to shorten."""
    most = sorted(counts, key=lambda model: (-counts[model], model))[:_NAMED_MODELS]
    named = ", ".join(f"{counts[model]:,} of '{name(model)}'" for model in most)
    return named + ", and others" * (len(counts) > _NAMED_MODELS)
