"""Tells apart judges that differ only in their server.

An address is no part of a call's key, yet two servers may serve two models by one name. Such
judges get an alias, which is part of the key, and keep it when they come alone or in other company.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from swapjudge.errors import SettingsError
from swapjudge.judges.providers import PROVIDERS
from swapjudge.report.text import name
from swapjudge.runner.resume import are_twins
from swapjudge.setup.judge import Setup
from swapjudge.setup.settings import JobSettings
from swapjudge.store.folder import RunFolder
from swapjudge.store.manifest import JudgeRecord, Manifest


@dataclass
class Served:
    """One judge as the user gave it."""

    name: str | None
    setups: list[Setup]
    """One for each criterion."""
    base_url: Sequence[str]

    @property
    def record(self) -> JudgeRecord:
        return self.setups[0].record

    @property
    def servers(self) -> list[str]:
        provider = PROVIDERS.get(self.record.name.partition("/")[0])
        addresses = provider.addresses(self.base_url) if provider else ()
        return sorted({f"{url.host}:{url.port}" for url in addresses})

    @property
    def by_address(self) -> str:
        return f"{self.record.name} at {', '.join(self.servers)}"

    def twins_in(self, records: Sequence[JudgeRecord]) -> set[str]:
        """The aliases of those that differ in nothing else. The model's name stands for none."""
        return {
            other.alias or other.name
            for other in records
            for own in (setup.record for setup in self.setups)
            if are_twins(other, own)
        }

    def known_as(self, aliases: set[str]) -> str | None:
        return next((each for each in (self.name, self.by_address) if each in aliases), None)


def tell_servers_apart(judges: Sequence[Served], settings: JobSettings) -> None:
    _refuse_repeats(judges)
    stored = _records(settings.out) if settings.out else []
    others = [run for path in settings.reuse for run in (path, *path.expanduser().glob("*/"))]
    reused = [record for run in others for record in _records(run)]
    alike = Counter(judge.record.fingerprint for judge in judges)
    for judge in judges:
        twins, is_alone = judge.twins_in(stored), alike[judge.record.fingerprint] == 1
        if is_alone and twins == {judge.record.name}:
            continue
        alias = judge.known_as(twins) or judge.known_as(judge.twins_in(reused))
        if alias is None and not is_alone:
            alias = judge.name or judge.by_address
        judge.name = judge.name or alias
        if alias and alias != judge.record.name:
            judge.setups = [replace(s, record=s.record.with_alias(alias)) for s in judge.setups]


def _records(path: Path) -> list[JudgeRecord]:
    with suppress(SettingsError, OSError):  # whatever opens the folder says what is wrong with it
        return Manifest.read(RunFolder(path)).judges
    return []


def _refuse_repeats(judges: Sequence[Served]) -> None:
    seen = set()
    for judge in judges:
        if (identity := (judge.record.fingerprint, *judge.servers)) in seen:
            raise SettingsError(
                f"--judges has {name(judge.record.name)} twice, with the same server, prompt and "
                "parameters. Remove one, or give it settings of its own in a [[judges]] table."
            )
        seen.add(identity)
