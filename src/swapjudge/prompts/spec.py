"""What a prompt is, and how it is loaded from a built-in or a user's TOML file."""

import re
import tomllib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, PositiveInt, ValidationError

from swapjudge.errors import SettingsError
from swapjudge.pairs import Pair
from swapjudge.prompts.columns import with_blocks
from swapjudge.prompts.examples import Example, example_of
from swapjudge.prompts.forms import TIE, Form, FormName, OwnVerdicts, form_of, with_pattern
from swapjudge.prompts.template import (
    FIRST_OPTION,
    REFERENCE,
    MessageLayout,
    TemplateError,
    check_layout,
    columns_in,
    lay_out,
    render,
    slots_in,
)

MAX_FILE_BYTES = 1_000_000

_BUILTIN = Path(__file__).parent / "builtin"
_KEYS = ("system", "template", "verdict", "pattern", "criteria", "opening", "explain", "max_tokens")
_VERDICT_HELP = (
    'must be "brackets", "graded", "json", "token", "dutch", "choices", '
    'or your own as { first = "...", second = "...", tie = "..." }'
)


class PromptSpec(BaseModel, frozen=True, extra="forbid"):
    """A prompt's wording and its form of verdict, as a prompt file or run.json gives them."""

    name: str
    system: str = ""
    template: str
    verdict: FormName | OwnVerdicts = "brackets"
    pattern: str | None = None
    criteria: str | None = None
    examples: tuple[Example, ...] = ()
    opening: str | None = None
    """How a judge's turn is begun for it, if not as the verdict form begins."""
    explain: bool = True
    """Whether examples show their explanation before the verdict."""
    max_tokens: PositiveInt = 1024
    columns: tuple[str, ...] = Field(default=(), exclude_if=lambda columns: not columns)
    """The other columns of the input that the template shows."""
    generates: bool = Field(default=False, exclude_if=lambda generates: not generates)
    """It asks a model for answers. It then has no template, and `system` is plain text."""

    @property
    def shows_columns(self) -> bool:
        """Release 0.1 cannot read the folder of such a prompt."""
        return bool(self.columns)

    def wording(self) -> dict[str, Any]:
        """All that decides what is sent. The verdict form stands for the schema and logprobs."""
        return self.model_dump(mode="json", exclude={"name", "pattern", "max_tokens"})

    def form_read(self) -> Form:
        form = form_of(self.verdict)
        return form if self.pattern is None else with_pattern(form, self.pattern)

    def system_text(self) -> str:
        if self.generates:
            return self.system
        return render(self.system, "system", criteria=self.criteria)

    def layout(
        self, options: int, *, reference: bool, lacking: Collection[str] = ()
    ) -> MessageLayout:
        """For a row that has all columns but those `lacking`."""
        columns = {column: column not in lacking for column in self.columns}
        layout = lay_out(
            self.template, self.criteria, options=options, reference=reference, columns=columns
        )
        check_layout(layout, options=options, choices=self.verdict == "choices")
        return layout


def generating_prompt(system: str) -> PromptSpec:
    return PromptSpec(
        name="generate", system=system, template="", verdict="function", generates=True
    )


def builtin_prompts() -> list[str]:
    return sorted(path.stem for path in _BUILTIN.glob("*.toml"))


def load_prompt(
    name_or_path: str,
    *,
    criteria: str | None = None,
    examples: Sequence[Pair] = (),
    pattern: str | None = None,
    show: Sequence[str] = (),
) -> PromptSpec:
    """A checked prompt. `criteria` and `pattern` take the place of the file's own.

    Columns to `show` go before the template's text, unless it has a place for them.
    """
    if name_or_path == "function":
        if criteria or examples or pattern or show:
            raise SettingsError(
                "a function as judge takes no criteria, examples, columns or verdict pattern"
            )
        return PromptSpec(name="function", template="", verdict="function", max_tokens=1)
    builtin = name_or_path.lower() in builtin_prompts()
    path = _BUILTIN / f"{name_or_path.lower()}.toml" if builtin else Path(name_or_path)
    source = _read(path)
    given = {"criteria": criteria and criteria.strip(), "pattern": pattern}
    try:
        fields = _parse(source) | {key: value for key, value in given.items() if value}
        spec = _with_checked_texts(_validate(fields | {"name": path.stem}))
        added = [column for column in dict.fromkeys(show) if column not in spec.columns]
        columns = (*added, *spec.columns)
        spec = spec.model_copy(
            update={
                "template": with_blocks(spec.template, added, path.stem if builtin else None),
                "columns": columns,
                "examples": tuple(example_of(pair, columns) for pair in examples),
            }
        )
        _check_verdicts(spec, pattern_in_file=not pattern)
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(
            f"{name_or_path} is not TOML: {error}. A prompt file holds template = '''...''' "
            "and, if you like, system = '''...'''"
        ) from None
    except TemplateError as error:
        line = "" if builtin else _line_of(source, error)
        raise SettingsError(f"{name_or_path}{line}: {error}") from None
    return spec


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SettingsError(f"{path}: a prompt file may hold {MAX_FILE_BYTES:,} bytes at most")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except (OSError, ValueError):
        raise SettingsError(
            f"the prompt {str(path)[:200]!r} is neither a readable file nor one of "
            + ", ".join(builtin_prompts())
        ) from None


def _parse(source: str) -> dict[str, Any]:
    try:
        fields = tomllib.loads(source)
    except RecursionError:
        raise TemplateError("it is nested too deeply", "") from None
    for key in fields:
        if key not in _KEYS:
            raise TemplateError(f"unknown key {key!r}; there are {', '.join(_KEYS)}", key)
    if fields.get("verdict") == "function":
        raise TemplateError(f"verdict {_VERDICT_HELP}", "verdict")
    return fields


def _validate(fields: dict[str, Any]) -> PromptSpec:
    try:
        return PromptSpec(**fields)
    except ValidationError as error:
        fault = error.errors()[0]
        key = str(fault["loc"][0])
        cause = f" {_VERDICT_HELP}" if key == "verdict" else f": {fault['msg'].lower()}"
        raise TemplateError(key + cause, key) from None


def _with_checked_texts(spec: PromptSpec) -> PromptSpec:
    """The prompt, with the columns that its template names."""
    choices = spec.verdict == "choices"
    answers = ("options",) if choices else ("first", "second")
    used = slots_in(spec.system, ("criteria",), "system")
    allowed = ("prompt", *answers, "reference", "criteria", "row")
    used |= slots_in(spec.template, allowed, "template")
    if "row" in used:
        spec = spec.model_copy(update={"columns": tuple(columns_in(spec.template))})
    if spec.criteria and "criteria" not in used:
        raise TemplateError("there are criteria, but no place for them: add {{ criteria }}")
    spec.system_text()
    options = 3 if choices else 2
    printed = spec.layout(options, reference=True).slots
    if ("reference" in used) != (REFERENCE in printed):
        raise TemplateError("the template tests for a reference, but lacks {{ reference }}")
    printed += spec.layout(options, reference=False).slots
    spec.layout(options, reference=False, lacking=spec.columns)
    for slot, column in enumerate(spec.columns, FIRST_OPTION + options):
        others = set(spec.columns) - {column}
        if slot not in printed + spec.layout(options, reference=True, lacking=others).slots:
            raise TemplateError(f"the template tests for {column!r}, but never shows that column")
    return spec


def _check_verdicts(spec: PromptSpec, *, pattern_in_file: bool) -> None:
    key = "verdict"
    try:
        written = form_of(spec.verdict).written
        key = "pattern" if pattern_in_file else ""
        form = spec.form_read()
    except SettingsError as error:
        raise TemplateError(str(error), key) from None
    if TIE not in written and any(example.label == "tie" for example in spec.examples):
        raise TemplateError("an example is labelled tie, but this prompt allows no tie", "verdict")
    sample = next(iter(written.values()))
    asked_for = sample in spec.system + spec.template
    if spec.examples and not asked_for and not form.tokens(sample):
        raise TemplateError(
            f"examples would end in {sample}, which the pattern does not read: "
            'say how to write them with verdict = { first = "...", second = "..." }',
            "pattern",
        )


def _line_of(source: str, error: TemplateError) -> str:
    """Where the error is in the file; a multi-line string may begin on the line after its key."""
    pattern = rf"^[ \t\[]*{re.escape(error.key)}\b(?:[ \t]*=[ \t]*(?:'''|\"\"\")\n)?"
    found = error.key and re.search(pattern, source, re.MULTILINE)
    if not found:
        return ""
    lines_before = source.count("\n", 0, found.end())
    return f", line {lines_before + error.line}"
