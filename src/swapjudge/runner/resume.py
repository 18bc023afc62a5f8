"""Squares a command's settings with what its run folder already holds."""

from collections.abc import Iterable, Sequence
from typing import Any

from swapjudge.errors import SettingsError
from swapjudge.report.settings import ReportSettings
from swapjudge.runner.job import Job
from swapjudge.setup.settings import JobSettings
from swapjudge.store.folder import RunFolder
from swapjudge.store.manifest import JudgeRecord, Manifest
from swapjudge.store.replies import holds_paid_calls


def manifest_for(
    folder: RunFolder, kind: type[Job[Any]], judges: Sequence[JudgeRecord], settings: JobSettings
) -> Manifest:
    """Its judges are these very records, and any others that the folder has."""
    manifest = Manifest(
        format=kind.format,
        kind=kind.kind,
        judges=list(judges),
        seed=settings.seed or 0,
        threshold=settings.min_consistency,
        budget=settings.budget,
        report=settings.model_dump(mode="json", include=set(ReportSettings.model_fields)),
    )
    if folder.manifest.exists():
        _inherit(manifest, Manifest.read(folder), folder, settings, kind.may_add_judges)
    unpriced = [judge.name for judge in judges if judge.price is None]
    if manifest.budget is not None and unpriced:
        raise SettingsError(
            f"No price is known for {unpriced[0]}, so --budget cannot be kept. Give it as "
            "--price IN,OUT, in dollars per million tokens."
        )
    return manifest


def _inherit(
    manifest: Manifest, stored: Manifest, folder: RunFolder, settings: JobSettings, may_add: bool
) -> None:
    if manifest.budget is None:
        manifest.budget = stored.budget
    partners = _partners(manifest.judges, stored.judges, may_add)
    for number, judge in partners.items():
        earlier = stored.judges[number]
        if earlier.price_given and not judge.price_given and judge.name == earlier.name:
            judge.price, judge.price_given = earlier.price, True
    # Until a reply has come or is on its way, anything may be put right, such as a misspelt model.
    if not holds_paid_calls(folder):
        return
    if differences := _differences(manifest, stored, partners, settings):
        if may_add and all(stored.judges[n].differences(judge) for n, judge in partners.items()):
            refuse_unknown_servers(folder, stored.judges, manifest.judges)
        raise asked_otherwise(folder, differences)
    for number, judge in partners.items():
        judge.fingerprint = stored.judges[number].fingerprint
    # The journal knows a judge by its place, so each keeps that.
    added = [judge for judge in manifest.judges if judge not in partners.values()]
    manifest.judges = [partners.get(n, judge) for n, judge in enumerate(stored.judges)] + added
    manifest.seed, manifest.threshold = stored.seed, stored.threshold
    manifest.order, manifest.job = stored.order, stored.job
    if "min_consistency" not in settings.model_fields_set:
        manifest.report["min_consistency"] = stored.report["min_consistency"]


def asked_otherwise(folder: RunFolder, differences: Iterable[str]) -> SettingsError:
    return SettingsError(
        f"{folder.path} holds calls that were asked for otherwise. What differs: "
        f"{'; '.join(differences)}. Restore that to resume, or choose another --out."
    )


def are_twins(one: JudgeRecord, other: JudgeRecord) -> bool:
    """Whether they differ at most in their server."""
    return one.name == other.name and not one.with_alias("").differences(other.with_alias(""))


def refuse_unknown_servers(
    folder: RunFolder, left_out: Sequence[JudgeRecord], added: Sequence[JudgeRecord]
) -> None:
    """A guess would pay for a judge again, or give it the replies of another."""
    for new in added:
        if aliases := {old.alias or old.name for old in left_out if are_twins(old, new)}:
            lines = " or ".join(f'name = "{alias}"' for alias in sorted(aliases))
            raise SettingsError(
                f"{folder.path} holds replies of {new.name}, and cannot tell which server gave "
                f"them. Write {lines} in the [[judges]] table of the judge that did, or choose "
                "another --out."
            )


def _partners(
    judges: Sequence[JudgeRecord], stored: Sequence[JudgeRecord], may_add: bool
) -> dict[int, JudgeRecord]:
    """The command's judge for each stored one's number. If none is the same, in their order."""
    same = {
        number: judge
        for number, earlier in enumerate(stored)
        for judge in judges
        if may_add and not earlier.differences(judge)
    }
    return same or dict(enumerate(judges[: len(stored)]))


def _differences(
    manifest: Manifest, stored: Manifest, partners: dict[int, JudgeRecord], settings: JobSettings
) -> list[str]:
    if stored.kind != manifest.kind:
        return [f"the command (was {stored.kind}, is {manifest.kind})"]
    found = [each for n, judge in partners.items() for each in stored.judges[n].differences(judge)]
    if settings.seed not in (None, stored.seed):
        found.append(f"the seed (was {stored.seed}, is {settings.seed})")
    return list(dict.fromkeys(found))
