"""A prompt at work: texts in, messages out; a reply in, a verdict out."""

from collections.abc import Sequence

import orjson

from swapjudge.calls import Question, Reply, ReplyForm, Verdict
from swapjudge.errors import SettingsError
from swapjudge.pairs import Message, Text
from swapjudge.prompts.answers import read_answer
from swapjudge.prompts.escaper import Escaper
from swapjudge.prompts.examples import Showing, balanced
from swapjudge.prompts.forms import MAX_OPTIONS, form_of
from swapjudge.prompts.language import INVALID
from swapjudge.prompts.reading import Reader
from swapjudge.prompts.spec import PromptSpec
from swapjudge.prompts.template import REFERENCE, MessageLayout

GUARD_ADVICE = (
    "The template shows that column: fill it in, or put its place in the template between "
    "{% if row.COLUMN %} and {% endif %}, with its heading."
)


class Prompt:
    """Words the questions for a judge, and reads its replies."""

    def __init__(self, spec: PromptSpec) -> None:
        self.spec = spec
        # What is sent never depends on the verdict pattern, which may change after a run.
        self._form = form_of(spec.verdict)
        self._form_read = spec.form_read()
        self._reader = Reader(self._form_read)
        self._is_function = spec.verdict == "function"
        self._generates = spec.generates
        self._shapes: dict[tuple[int, bool, tuple[str, ...]], tuple[MessageLayout, Escaper]] = {}
        self._reply_forms: dict[int, ReplyForm] = {}
        self.needed_columns = [column for column in spec.columns if self._needs(column)]
        self._shared = self._shared_messages()
        self.uses_reference = self.needs_reference = False
        if not self._is_function:
            bare, full = (spec.layout(2, reference=reference) for reference in (False, True))
            self.uses_reference = REFERENCE in full.slots
            # The template has no other wording for a pair without one, and would show a gap.
            self.needs_reference = self.uses_reference and _same_wording(bare, full)
        self.expected = self._expected()

    def question(
        self,
        prompt: Text,
        options: Sequence[Text],
        reference: Text | None = None,
        shown: Sequence[str | None] = (),
    ) -> Question:
        """`shown` holds the row's text, or None, for each of the spec's columns."""
        form = self._reply_forms.get(len(options)) or self._reply_form(len(options))
        if self._is_function:
            return Question([], form, prompt, options)
        messages = [*self._shared, self._ask(prompt, options, reference, shown)]
        return Question(messages, form, prompt, options)

    def read(self, reply: Reply, options: int = 2) -> Verdict:
        if self._generates:
            return read_answer(reply)
        return self._reader.read(reply, options)

    def holds_verdict(self, answer: Text) -> bool:
        if not isinstance(answer, str):
            return any(self.holds_verdict(turn["content"]) for turn in answer)
        form = self._form_read
        if form.mark not in answer or not (form.distinctive or self.spec.pattern):
            return False
        return any(token.verdict is not INVALID for token in form.tokens(answer))

    def check_lacking(self, columns: tuple[str, ...], options: int, *, reference: bool) -> None:
        """Raises now what the template would raise for a row that lacks these columns."""
        if (options, reference, columns) not in self._shapes:
            self._shape(options, reference, columns)

    def _needs(self, column: str) -> bool:
        """The template has no other wording for a row without it, and would show a gap."""
        full, bare = (self.spec.layout(2, reference=True, lacking=each) for each in ((), (column,)))
        return full.slots != bare.slots and _same_wording(bare, full)

    def _ask(
        self,
        prompt: Text,
        options: Sequence[Text],
        reference: Text | None,
        shown: Sequence[str | None],
    ) -> Message:
        columns = self.spec.columns
        lacking: tuple[str, ...] = ()
        if columns:
            lacking = tuple(name for name, text in zip(columns, shown, strict=True) if not text)
        key = len(options), bool(reference), lacking
        (pieces, slots), escaper = self._shapes.get(key) or self._shape(*key)
        show = escaper.show
        texts = [show(prompt), show(reference) if reference else "", *map(show, options)]
        if columns:
            texts += [show(text or "") for text in shown]
        parts = [""] * (len(pieces) + len(slots))
        parts[::2] = escaper.fenced(pieces, texts)
        parts[1::2] = [texts[slot] for slot in slots]
        return {"role": "user", "content": "".join(parts)}

    def _shape(
        self, options: int, reference: bool, lacking: tuple[str, ...]
    ) -> tuple[MessageLayout, Escaper]:
        layout = self.spec.layout(options, reference=reference, lacking=lacking)
        # A text must not forge a reference or a column where there is none either.
        fullest = self.spec.layout(options, reference=True)
        shape = layout, Escaper(fullest.pieces, self._form)
        self._shapes[options, reference, lacking] = shape
        return shape

    def _reply_form(self, options: int) -> ReplyForm:
        spec, labels = self.spec, self._form.labels
        if self._is_function and options > 2:
            labels = tuple(map(str, range(MAX_OPTIONS)))
        if not 2 <= options <= len(labels):
            allowed = f"2 to {MAX_OPTIONS}" if len(labels) > 2 else "2"
            raise SettingsError(f"the prompt {spec.name} takes {allowed} options, not {options}")
        form = self._reply_forms[options] = ReplyForm(
            labels=labels[:options],
            opening=self._form.opening if spec.opening is None else spec.opening,
            logprobs=spec.verdict == "token",
            schema=self._form.schema,
            shared_messages=len(self._shared),
        )
        return form

    def _shared_messages(self) -> list[Message]:
        system = self.spec.system_text()
        messages = [Message(role="system", content=system)] if system else []
        for showing in balanced(self.spec.examples):
            example = showing.example
            if missing := [name for name in self.needed_columns if name not in example.shown]:
                raise SettingsError(f"An example has no {missing[0]!r}. {GUARD_ADVICE}")
            a, b = example.answer_a, example.answer_b
            answers = (b, a) if showing.b_first else (a, b)
            shown = [example.shown.get(column) for column in self.spec.columns]
            messages.append(self._ask(example.prompt, answers, example.reference, shown))
            messages.append(Message(role="assistant", content=self._example_reply(showing)))
        return messages

    def _example_reply(self, showing: Showing) -> str:
        spec, form = self.spec, self._form
        verdict = form.written[showing.verdict]
        why = showing.explanation(form.names) if spec.explain and spec.verdict != "token" else ""
        if form.schema:
            return f'{{"why": {orjson.dumps(why).decode()}, {verdict}}}'
        lead = (spec.opening or "").removesuffix(form.opening)
        if lead[-1:].isalnum() or lead.endswith(":"):
            lead += " "
        return f"{why}\n\n{lead}{verdict}".lstrip()

    def _expected(self) -> str:
        if self.spec.pattern:
            return f"a match of {self.spec.pattern}"
        if self.spec.verdict == "choices":
            return "an option's letter, such as [[A]]"
        *others, last = self._form.written.values()
        listed = f"{', '.join(others)} or {last}"
        return f"JSON with {listed}" if self._form.schema else listed


def _same_wording(one: MessageLayout, other: MessageLayout) -> bool:
    return "".join(one.pieces).split() == "".join(other.pieces).split()
