"""`--judges` and `--criterion`: a judge, ready to connect to, for each judge and criterion."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from swapjudge.errors import SettingsError
from swapjudge.fields import flag, validated
from swapjudge.jobs.compare.panel.servers import Served, tell_servers_apart
from swapjudge.jobs.compare.settings import RunSettings
from swapjudge.report.text import names
from swapjudge.setup.judge import Setup, set_up, unusable_settings
from swapjudge.setup.judge_settings import JudgeSettings
from swapjudge.setup.settings import JobSettings

MAX_JUDGES = 64  # each counts once for each criterion
_LIMITS = ("concurrency", "rpm", "tpm", "timeout", "retries", "max_outage", "batch")
_OWN = frozenset({*JudgeSettings.model_fields, *_LIMITS, "ray", "ray_cpus", "name"})
_ONE_JUDGE_ONLY = ("until_clear", "calibration")


@dataclass
class _Entry(Served):
    """One of `--judges`."""

    settings: dict[str, Any]


def set_up_panel(settings: RunSettings) -> list[Setup]:
    """By criterion, and within that in the user's order."""
    given = settings.judges or [{}]
    _check(settings, len(given))
    entries = [_entry(settings, one, place) for place, one in enumerate(given, 1)]
    _refuse_shared_headers(settings, entries)
    tell_servers_apart(entries, settings)
    titles = _names(entries)
    return [
        replace(entry.setups[place], name=title, criterion=criterion)
        for place, criterion in enumerate(settings.criterion or [None])
        for entry, title in zip(entries, titles, strict=True)
    ]


def _check(settings: RunSettings, judges: int) -> None:
    given, asked = settings.model_fields_set, judges * (len(settings.criterion) or 1)
    if settings.judges and "judge" in given:
        raise SettingsError(
            "Give --judge or --judges, not both. Where --config has [[judges]] tables, they are "
            "the list: add a table for a judge, or remove those that should not judge."
        )
    if asked > MAX_JUDGES:
        raise SettingsError(f"Judges times criteria make {asked:,}, and the limit is {MAX_JUDGES}.")
    for setting in _ONE_JUDGE_ONLY:
        if asked > 1 and getattr(settings, setting):
            raise SettingsError(f"{flag(setting)} takes one judge and one criterion.")
    if judges > 1 and settings.order != "both":
        raise SettingsError(
            "Several judges vote by their verdicts in both orders, so --judges does not go with "
            f"--order {settings.order}. To spend less, give --sample N."
        )


def _entry(settings: RunSettings, given: Any, place: int) -> _Entry:
    own = _own_settings(given, place) if settings.judges else {}
    title, judge = own.pop("name", None), own.get("judge", settings.judge)
    shared = settings.model_fields_set & JobSettings.model_fields.keys()
    if len(settings.judges) > 1:
        shared -= set(unusable_settings(judge)) - {"budget", "criteria"}
    if "base_url" in own:
        shared -= {"header"}  # it may hold a key for another server
    chosen = {setting: getattr(settings, setting) for setting in shared} | own
    if settings.criterion and "criteria" in chosen:
        raise SettingsError("Give --criteria or --criterion, not both.")
    texts = [{"criteria": text} for text in settings.criterion.values()] or [{}]
    try:
        setups = [_set_up(chosen | text, len(texts)) for text in texts]
    except SettingsError as error:
        message = re.sub(r"--criteria\b", "--criterion", str(error)) if texts[0] else str(error)
        where = f"Judge {place} of --judges: " * bool(settings.judges)
        raise SettingsError(where + message) from None
    if own.get("batch") and not setups[0].has_batches:
        raise SettingsError(
            f"Judge {place} of [[judges]] has `batch`, which needs an openai/ or anthropic/ judge."
        )
    if len({setup.record.fingerprint for setup in setups}) < len(setups):
        raise SettingsError("Two of --criterion have the same text, and so would have one result.")
    assert setups[0].settings
    return _Entry(title and str(title).strip(), setups, setups[0].settings.base_url, own)


def _own_settings(given: Any, place: int) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        return {"judge": given}
    own = {str(key).lower().replace("-", "_"): v for key, v in given.items() if v is not None}
    where = f"Judge {place} of [[judges]]"
    if "judge" not in own:
        raise SettingsError(f'{where} needs a line such as judge = "openai/MODEL".')
    if foreign := sorted(own.keys() - _OWN):
        raise SettingsError(
            f"{where} cannot have {foreign[0]!r}. A setting of the whole run goes above the first "
            f"[[judges]]. A judge takes: {', '.join(sorted(_OWN))}."
        )
    return own


def _set_up(chosen: dict[str, Any], criteria: int) -> Setup:
    own = validated(JobSettings, chosen)
    if own.concurrency:  # the limit is the judge's, and its criteria share it
        own = own.model_copy(update={"concurrency": max(own.concurrency // criteria, 1)})
    return replace(set_up(own), settings=own)


def _refuse_shared_headers(settings: RunSettings, entries: list[_Entry]) -> None:
    heirs = [entry for entry in entries if not entry.settings.keys() & {"header", "base_url"}]
    if settings.header and len({tuple(s) for entry in heirs if (s := entry.servers)}) > 1:
        raise SettingsError(
            "--header may hold a key, and these judges are on different servers. Give it to one "
            "judge, in its [[judges]] table in --config."
        )


def _names(entries: list[_Entry]) -> list[str]:
    """A model that judges twice is named by the settings that set it apart."""
    models = Counter(entry.setups[0].record.name for entry in entries if not entry.name)
    titles: list[str] = []
    for entry in entries:
        title = entry.name or entry.setups[0].record.name
        if not entry.name and models[title] > 1:
            title += _particulars(entry.settings)
        if title in titles and not entry.name:
            title += f" #{len(titles) + 1}"
        titles.append(title)
    if twice := [title for title, n in Counter(titles).items() if n > 1]:
        raise SettingsError(f"Two judges are called {names(twice)}. Give each its own `name`.")
    return titles


def _particulars(own: Mapping[str, Any]) -> str:
    valued = [f"{key} {own[key]}" for key in ("prompt", "temperature") if key in own]
    listed = valued + [key for key in ("criteria", "examples", "show", "param") if key in own]
    return f" ({', '.join(listed)})" if listed else ""
