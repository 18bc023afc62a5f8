"""The settings that say what a judge is asked, and the prompt that they make."""

import os
from pathlib import Path
from typing import Any

from swapjudge.errors import InputError, SettingsError
from swapjudge.fields import Names, Settings, setting
from swapjudge.inputs.read import read_pairs
from swapjudge.prompts.spec import PromptSpec, load_prompt


class PromptSettings(Settings):
    prompt: str | Path | None = setting(
        None, "default, verdict, graded, json, token, dutch, or a prompt file.", "NAME|FILE"
    )
    criteria: str | Path | None = setting(
        None, "What to judge by: a text, or its file.", "TEXT|FILE"
    )
    examples: Any = setting(None, "Labelled pairs, shown to the judge as examples.", "FILE")
    show: Names = setting(
        [], "Show the judge this column too, such as context or tools. Repeatable.", "COLUMN"
    )
    verdict_pattern: str | None = setting(
        None, "A regular expression with the groups first, second and perhaps tie.", "REGEX"
    )


def prompt_of(settings: PromptSettings, default: str) -> PromptSpec:
    examples = []
    if settings.examples is not None:
        try:
            examples = list(read_pairs([settings.examples], note=lambda _: None))
        except InputError as error:
            if "--" not in str(error):
                raise
            raise InputError(
                f"{error}\nSuch flags do not apply to --examples: name its columns prompt, "
                "answer_a, answer_b and label, with a, b or tie as the label."
            ) from None
    return load_prompt(
        str(settings.prompt or default),
        criteria=text_or_file("--criteria", settings.criteria),
        examples=examples,
        pattern=settings.verdict_pattern,
        show=settings.show,
    )


def text_or_file(flag: str, given: str | Path | None, most_bytes: int | None = None) -> str | None:
    if given is None:
        return None
    looks_like_file = " " not in str(given) and str(given).endswith((".txt", ".md"))
    # Unlike Path.is_file, this takes a text that is too long to be a name.
    if isinstance(given, str) and not looks_like_file and not os.path.isfile(given):  # noqa: PTH113
        return given
    try:
        if most_bytes and Path(given).stat().st_size > most_bytes:
            raise SettingsError(f"{flag} {given}: it may hold {most_bytes:,} bytes at most")
        return Path(given).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise SettingsError(f"{flag} {given}: {getattr(error, 'strerror', error)}") from None
