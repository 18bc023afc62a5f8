"""`--reuse`: takes replies that other run folders have paid for."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from swapjudge.calls import Reply, Verdict
from swapjudge.errors import SettingsError
from swapjudge.judges.dialect import CHANGING_REPLIES
from swapjudge.prompts.answers import CUT_OFF
from swapjudge.store.folder import RunFolder
from swapjudge.store.manifest import Manifest
from swapjudge.store.records import JournalLine, reused_record
from swapjudge.store.replies import ReplyIndex
from swapjudge.store.stored import StoredRun


@dataclass(eq=False)
class OtherRun:
    """A folder to take replies from, and what has come of that."""

    folder: RunFolder
    manifest: Manifest
    own_judge: dict[int, int]
    """For each of its judges that this run has too: that judge's number here."""
    index: ReplyIndex | None
    taken: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    """Replies to calls of this run that were not taken, by the reason."""


class ReusableReplies:
    """Copies a call's reply from the first other folder that has a fitting one.

    It sees the folders as they were at the start, so a call that it has once lacked, and that may
    be in flight by now, never gets a second reply from here.
    """

    def __init__(self, stored: StoredRun, paths: Iterable[Path], *, verdicts_only: bool) -> None:
        self._ledger = stored.ledger
        self._verdicts_only = verdicts_only
        self.runs = [_opened(folder, stored) for folder in _run_folders(paths, stored.folder)]

    def take(self, write: Callable[[JournalLine], None], key: bytes) -> bool:
        """Whether the call now has a reply. `write` puts a line in this run's journal."""
        if key in self._ledger.batches.by_key:
            return False
        best = None
        for found in self._fitting(key):
            best = best or found
            if found[-1].problem is None:
                best = found
                break
        if best is None:
            return False
        run, record, reply, verdict = best
        judge = run.own_judge[record["judge"]]
        # The first reply fixes how all of a folder's calls are asked, whoever paid for it.
        if self._ledger.judges[judge].parameters is None and (theirs := _parameters(run, record)):
            write(theirs := theirs | {"judge": judge})
            self._ledger.apply(theirs)
        write(record := reused_record(record, judge))
        self._ledger.add_reply(key, reply, record, verdict)
        run.taken += 1
        return True

    def _fitting(self, key: bytes) -> Iterator[tuple[OtherRun, JournalLine, Reply, Verdict]]:
        for run in self.runs:
            for record, reply in run.index.lines_latest_first(key) if run.index else ():
                if (judge := run.own_judge.get(record.get("judge", -1))) is None:
                    continue
                totals = self._ledger.judges[judge]
                verdict = totals.prompt.read(reply, record.get("options", 2))
                generates, cap = totals.judge.prompt.generates, totals.judge.max_tokens
                if self._is_cut_short(record, reply, verdict, cap):
                    run.skipped["cut off"] += 1
                elif generates and _is_longer(reply, record, cap):
                    run.skipped["longer than --max-tokens"] += 1
                elif verdict.problem and self._verdicts_only:
                    run.skipped["without an answer" if generates else "without a verdict"] += 1
                elif not self._is_asked_alike(judge, _parameters(run, record)):
                    run.skipped["sent with other parameters"] += 1
                else:
                    yield run, record, reply, verdict

    def _is_cut_short(self, record: JournalLine, reply: Reply, verdict: Verdict, cap: int) -> bool:
        """A model's answer that was cut off will do, if this run would give it no more room."""
        if verdict is CUT_OFF:
            return self._verdicts_only or record.get("ceiling") != cap or "resend" in record
        return bool(verdict.problem) and reply.finish in ("length", "prompt_cut")

    def _is_asked_alike(self, judge: int, theirs: JournalLine | None) -> bool:
        """What a server refused, such as a temperature, is in no key, and yet changes replies."""
        totals = self._ledger.judges[judge]
        own: Any = totals
        if totals.parameters is None:
            batches = self._ledger.batches.by_tag.values()
            own = next((batch for batch in batches if batch.judge == judge), None)
        return not (own and theirs) or (
            own.parameters == theirs.get("parameters")
            and CHANGING_REPLIES.isdisjoint({*own.concessions} ^ {*theirs.get("concessions", ())})
        )


def _is_longer(reply: Reply, record: JournalLine, cap: int) -> bool:
    return bool(reply.usage and min(reply.usage.output, record["max_tokens"]) > cap)


def _parameters(run: OtherRun, reply: JournalLine) -> JournalLine | None:
    return run.index.parameters.get(reply["judge"]) if run.index else None


def _run_folders(paths: Iterable[Path], own: RunFolder) -> list[RunFolder]:
    """A folder of run folders stands for them all, the last by name first."""
    found: dict[Path, RunFolder] = {}
    for given in map(RunFolder, paths):
        if not given.path.is_dir():
            if given.path.resolve() == own.path.resolve().parent:  # the first run's dry run
                continue
            raise SettingsError(
                f"--reuse names {given.path}, which is not a folder. Give a run folder, or the "
                "folder that holds your runs."
            )
        inside = sorted(given.path.iterdir(), reverse=True)
        for folder in [given] if given.manifest.exists() else map(RunFolder, inside):
            if folder.manifest.exists():
                found.setdefault(folder.path.resolve(), folder)
    found.pop(own.path.resolve(), None)
    return list(found.values())


def _opened(folder: RunFolder, stored: StoredRun) -> OtherRun:
    manifest = Manifest.read(folder)
    own = {judge.fingerprint: n for n, judge in enumerate(stored.manifest.judges)}
    theirs = enumerate(judge.fingerprint for judge in manifest.judges)
    shared = {n: own[fingerprint] for n, fingerprint in theirs if fingerprint in own}
    return OtherRun(folder, manifest, shared, ReplyIndex(folder) if shared else None)
