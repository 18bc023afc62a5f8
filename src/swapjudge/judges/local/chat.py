"""A question to the tokens that a model reads, through its chat template."""

import re
import secrets
from collections.abc import Sequence
from os.path import commonprefix
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from jinja2 import Template, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import AddedToken, Tokenizer

from swapjudge.calls import CallError, Fault, Question, ReplyForm
from swapjudge.errors import SettingsError
from swapjudge.judges.local.checkpoint import read_json
from swapjudge.pairs import Message

CHAT_FILES = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
MAX_TOKENS = 3072
"""Attention takes memory as the square of the length. This keeps the default model under 6 GB."""


class Encoded(NamedTuple):
    tokens: list[str]
    """The conversation and the reply's opening. A label would come next."""
    label_ids: list[int]
    shared_by_run: int
    """How many leading tokens every call has."""
    shared_by_pair: int
    """How many leading tokens reach to the end of the pair's prompt."""


class Chat:
    """Turns a question into a model's tokens, with its chat template and its tokenizer."""

    def __init__(self, folder: Path) -> None:
        settings = read_json(folder / "tokenizer_config.json")
        self.context = int(min(settings.get("model_max_length") or MAX_TOKENS, MAX_TOKENS))
        self._template = _template(folder, settings)
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # tokenizers raises nothing more specific
            raise SettingsError(f"cannot read {folder / 'tokenizer.json'}: {error}") from error
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._ids: dict[str, int] = self._tokenizer.get_vocab()
        self._longest_token = max(map(len, self._ids))
        self._mark = secrets.token_hex(16)
        self._specials = self._alias_special_tokens()
        real = {alias: token for token, alias in self._specials.items()}
        self._spellings = {
            number: real.get(token, token) for token, number in self._tokenizer.get_vocab().items()
        }
        specials = "|".join(map(re.escape, sorted(self._specials, key=len, reverse=True)))
        self._special = re.compile(f"(?:{self._mark})?(?:{specials or '(?!)'})")
        self._label_ids: dict[tuple[str, ...], list[int]] = {}

    def encode(self, question: Question) -> Encoded:
        messages, form = question.messages, question.form
        if sum(len(turn["content"]) for turn in messages) > self.context * self._longest_token:
            raise self._too_long("far more")
        label_ids = self._labels(form)
        text = self._render(messages) + form.opening
        # With its label, because an opening that ends in a space gives that space to the label.
        tokens = self._tokens(text + form.labels[0])[:-1]
        if len(tokens) > self.context:
            raise self._too_long(f"{len(tokens):,}")

        def shared_with(other: str) -> int:
            return len(commonprefix([tokens[:-1], self._tokens(other)]))  # noqa: RUF071 - no paths

        empty: Message = {"role": "user", "content": ""}
        frame = self._render([*messages[: form.shared_messages], empty])
        asked = question.prompt if isinstance(question.prompt, str) else ""
        start = text.find(asked, len(commonprefix([text, frame])))  # noqa: RUF071
        lead = frame if start < 0 else text[: start + len(asked)]
        return Encoded(tokens, label_ids, shared_with(frame), shared_with(lead))

    def _alias_special_tokens(self) -> dict[str, str]:
        """Make special tokens read as plain text, and give each a spelling that no user knows."""
        self._tokenizer.encode_special_tokens = True
        aliases = {}
        for number, token in self._tokenizer.get_added_tokens_decoder().items():
            if token.special:
                alias = aliases[token.content] = f"<{self._mark}:{number}>"
                flags = {flag: getattr(token, flag) for flag in ("lstrip", "rstrip", "normalized")}
                self._tokenizer.add_tokens([AddedToken(alias, **flags)])
        return aliases

    def _render(self, messages: Sequence[Message]) -> str:
        """The conversation, with an alias for each special token that the template wrote."""
        marked = [
            {**turn, "content": self._special.sub(lambda m: self._mark + m[0], turn["content"])}
            for turn in messages
        ]
        try:
            text = self._template.render(messages=marked, add_generation_prompt=True)
        except TemplateError as error:
            raise CallError(
                Fault.SETTINGS, f"the model's chat template refuses this prompt: {error}"
            ) from error
        return self._special.sub(
            lambda m: self._specials.get(m[0]) or m[0].removeprefix(self._mark), text
        )

    def _tokens(self, text: str) -> list[str]:
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        return [self._spellings[number] for number in ids]

    def _labels(self, form: ReplyForm) -> list[int]:
        key = (form.opening, *form.labels)
        if key not in self._label_ids:
            start = self._render([{"role": "user", "content": "?"}]) + form.opening
            replies = [self._tokens(start + label) for label in form.labels]
            lasts = [reply.pop() for reply in replies]
            if len(set(lasts)) < len(lasts) or any(reply != replies[0] for reply in replies):
                raise CallError(
                    Fault.SETTINGS,
                    f"after the opening {form.opening!r}, the labels {', '.join(form.labels)} are "
                    "not one token each for this model; use other labels or another opening",
                )
            self._label_ids[key] = [self._ids[token] for token in lasts]
        return self._label_ids[key]

    def _too_long(self, count: str) -> CallError:
        return CallError(
            Fault.FAIL,
            f"the prompt is too long: the embedded judge reads {self.context:,} tokens, "
            f"and it has {count}",
        )


def _template(folder: Path, settings: dict[str, Any]) -> Template:
    file = folder / "chat_template.jinja"
    source = file.read_text(encoding="utf-8") if file.exists() else settings.get("chat_template")
    if isinstance(source, list):
        source = {named["name"]: named["template"] for named in source}.get("default")
    if not source:
        raise SettingsError(f"{folder} has no chat template; use an instruction-tuned model")
    # No clock is offered: a template that wrote today's date would change a resumed run's replies.
    variables: dict[str, Any] = {"raise_exception": _refuse}
    for name, token in settings.items():
        if name.endswith("_token") and token:
            variables[name] = token["content"] if isinstance(token, dict) else token
    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    try:
        return sandbox.from_string(source, variables)
    except TemplateError as error:
        raise SettingsError(f"cannot read the chat template in {folder}: {error}") from error


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
