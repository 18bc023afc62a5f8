"""The settings of `swapjudge run`."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, field_validator

from swapjudge.errors import SettingsError
from swapjudge.fields import Positive, Settings, limit_setting, setting
from swapjudge.jobs.common.pair_input import InputSettings
from swapjudge.judges.providers import PROVIDERS
from swapjudge.setup.settings import JobSettings
from swapjudge.swap import Order


class SampleSettings(Settings):
    order: Order = setting(
        "both", "Both orders; one seeded order for each prompt; or A always first."
    )
    swap_share: float = setting(
        0.0, "With one order: also swap this share, to correct the bias.", "F", ge=0, le=1
    )
    limit: Positive | None = limit_setting("pairs")
    sample: Positive | None = setting(
        None, "As --limit, but the sample is the whole job, so gates can pass on it.", "N"
    )
    until_clear: bool = setting(
        False,
        "Stop each matchup once it has a winner, or once --require-better or --margin is decided "
        "either way.",
    )
    level: float | None = setting(
        None,
        "With --until-clear: also stop once a win rate is surely this near 0.5, such as 0.02.",
        "D",
        gt=0,
        lt=0.5,
    )


def _judges(value: object) -> list[Any]:
    """Raises SettingsError, since the message for a ValueError would repeat any header."""
    entries = list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(entry, str | Mapping) or callable(entry) for entry in entries):
        raise SettingsError("--judges takes SPEC,SPEC, or in --config a [[judges]] for each.")
    parts = (entry.split(",") if isinstance(entry, str) else [entry] for entry in entries)
    return [one for part in parts for one in part if not isinstance(one, str) or one.strip()]


def _criteria(value: object) -> object:
    items = [value] if isinstance(value, str) else value
    if isinstance(items, Mapping):
        items = [f"{name}={text}" for name, text in items.items()]
    if not isinstance(items, list | tuple):
        return value
    named: dict[str, str] = {}
    for item in items:
        name, _, text = (part.strip() for part in str(item).partition("="))
        if not (name and text):
            raise ValueError("write each as NAME=TEXT or NAME=FILE, as in tone='Prefer polite.'")
        if name.casefold() in map(str.casefold, named):
            raise ValueError(f"two criteria are called {name!r}")
        named[name] = text
    return named


class PanelSettings(Settings):
    judges: Annotated[list[Any], BeforeValidator(_judges)] = setting(
        [],
        "Several judges, in place of --judge: each one's figures, and their majority. In "
        "--config, a [[judges]] table gives one its own settings.",
        "SPEC,SPEC",
        repr=False,
    )
    criterion: Annotated[dict[str, str], BeforeValidator(_criteria)] = setting(
        {}, "In place of --criteria, and repeatable: a win rate for each.", "NAME=TEXT|FILE"
    )


class RunSettings(SampleSettings, PanelSettings, JobSettings, InputSettings):
    @field_validator("judge", mode="before")
    @classmethod
    def _is_one(cls, judge: object) -> object:
        """A server that takes any model's name would judge a list as one judge."""
        later = judge.lower().split(",")[1:] if isinstance(judge, str) else []
        providers = {part.partition("/")[0].strip() for part in later}
        if isinstance(judge, list | tuple | Mapping) or providers & {"local", *PROVIDERS}:
            raise SettingsError(
                "--judge takes one judge. For several, write --judges SPEC,SPEC, or in --config a "
                "[[judges]] table for each."
            )
        return judge
