"""Which of a folder's judges count, and what the report calls each."""

from collections.abc import Iterable

from pydantic import BaseModel

from swapjudge.errors import SettingsError
from swapjudge.report.text import names
from swapjudge.runner.resume import asked_otherwise, refuse_unknown_servers
from swapjudge.runner.session import Session
from swapjudge.store.manifest import Manifest


class Voter(BaseModel):
    """One judge on one criterion."""

    judge: int
    """Its place among the `judges` of run.json."""
    name: str
    criterion: str | None = None


class Voters(BaseModel):
    """In run.json: the last command's judges. Any others keep their replies, but do not count."""

    voters: list[Voter] = []

    @classmethod
    def of(cls, manifest: Manifest) -> list[Voter]:
        return manifest.state(cls).voters or [Voter(judge=0, name=manifest.judges[0].name)]

    @classmethod
    def keep(cls, manifest: Manifest, voters: Iterable[Voter]) -> None:
        state = cls(voters=list(voters))
        if len(manifest.judges) > 1 or state.voters[0].criterion:
            manifest.keep(state)
            manifest.format = 2  # release 0.1 would take it for a run of its first judge
        else:
            manifest.job.pop("voters", None)


def adopt_voters(session: Session) -> None:
    """Refuses a judge that has changed, which would otherwise be paid for all over again."""
    stored = session.stored
    manifest, ledger, setups = stored.manifest, stored.ledger, session.setups
    in_batches = {batch.judge for batch in ledger.batches.by_tag.values()}
    paid = in_batches | {n for n, totals in enumerate(ledger.judges) if totals.served}
    left_out = [v for v in Voters.of(manifest) if v.judge not in setups and v.judge in paid]
    added = [setup.record for number, setup in setups.items() if number not in paid]
    unasked = [manifest.judges[number] for number in sorted(paid - setups.keys())]
    refuse_unknown_servers(stored.folder, unasked, added)
    for earlier in (manifest.judges[voter.judge] for voter in left_out):
        if changed := [earlier.differences(new) for new in added if new.name == earlier.name]:
            changed.sort(key=len)
            raise asked_otherwise(stored.folder, changed[0])
    if waiting := [title_of(voter) for voter in left_out if voter.judge in in_batches]:
        raise SettingsError(
            f"Batches of {names(waiting)} are still open. Run the earlier command to collect "
            "them, or with --cancel-batches, before leaving that judge out."
        )
    if left_out:
        session.progress.note(
            f"Left out of the figures: {names([title_of(voter) for voter in left_out])}. The "
            "folder keeps those replies for a command that asks for them again."
        )
    voters = [
        Voter(judge=number, name=setup.name or setup.record.name, criterion=setup.criterion)
        for number, setup in setups.items()
    ]
    Voters.keep(manifest, voters)


def title_of(voter: Voter) -> str:
    return f"{voter.name} on {voter.criterion}" if voter.criterion else voter.name
