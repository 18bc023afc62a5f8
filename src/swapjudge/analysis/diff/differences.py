"""What differs between two runs besides their pairs: the judge, its prompt and the plan."""

from collections.abc import Iterator
from typing import Any

from swapjudge.analysis.diff.shared_pairs import Aligned
from swapjudge.jobs.common.pair_items import PairItems
from swapjudge.jobs.imported.job import ImportOrigin
from swapjudge.store.stored import StoredRun

_UNNAMED = "imported"  # an import's judge, where its rows name none


def is_import(stored: StoredRun) -> bool:
    return bool(stored.manifest.state(ImportOrigin).sources)


def has_ids(stored: StoredRun) -> bool:
    return not stored.manifest.state(ImportOrigin).numbered_rows


def judge_differences(old: PairItems, new: PairItems) -> list[str]:
    """What is known to make them two judges, whose win rates need not be on one scale."""
    before, after = old.totals.judge, new.totals.judge
    if is_import(old.stored) or is_import(new.stored):
        names = {judge.name.rpartition("/")[2] for judge in (before, after)} - {_UNNAMED}
        return [f"the judge (was {before.name!r}, is {after.name!r})"] * (len(names) > 1)
    found = before.differences(after) + list(_differing(_pattern(old), _pattern(new)))
    if not found and all(any(run.totals.served) for run in (old, new)):
        found += _differing(_served(old), _served(new))
    return found


def call_differences(old: PairItems, new: PairItems) -> Iterator[str]:
    """The settings that may have changed a verdict."""
    before, after = old.totals.judge, new.totals.judge
    if is_import(old.stored) or is_import(new.stored):
        yield from _differing(_origin(old, new), _origin(new, old))
        yield "perhaps the prompt and parameters, which an import does not record"
        return
    examples = [len(judge.prompt.examples) for judge in (before, after)]
    for difference in before.differences(after):
        counted = difference.startswith("the prompt's examples")
        yield "the prompt's examples ({}, then {})".format(*examples) if counted else difference
    if before.name == after.name and before.requested == after.requested:
        yield from _differing(_as_served(old), _as_served(new))
    yield from _differing(_as_read(old), _as_read(new))


def shown_differences(pairs: Aligned) -> Iterator[str]:
    """What else the judge was shown of a pair, besides its prompt and answers."""
    old, new = pairs.runs
    if is_import(old.stored) or is_import(new.stored):
        return
    if old.totals.prompt.uses_reference and new.totals.prompt.uses_reference:
        rows = zip(*(part.tolist() for part in pairs.rows), strict=True)
        if edited := sum(old.table.hashes(i)[3] != new.table.hashes(j)[3] for i, j in rows):
            yield f"the reference answer, in {edited:,} of the pairs"
    before, after = old.totals.judge.prompt, new.totals.judge.prompt
    if columns := [name for name in before.columns if name in after.columns]:
        rows = zip(*(part.tolist() for part in pairs.rows), strict=True)
        if edited := sum(
            old.table.shown(i, columns) != new.table.shown(j, columns) for i, j in rows
        ):
            yield f"the columns shown to the judge, in {edited:,} of the pairs"


def plan_differences(old: PairItems, new: PairItems) -> Iterator[str]:
    return _differing(_plan(old.stored), _plan(new.stored))


def _origin(run: PairItems, other: PairItems) -> dict[str, Any]:
    def own(key: str) -> str | None:
        mine, theirs = (
            getattr(side.stored.manifest.state(ImportOrigin), key) for side in (run, other)
        )
        return ", ".join(item for item in mine if item not in theirs) or None

    judge = run.totals.judge
    return {
        "the judge": judge.name,
        "the imported files": own("sources"),
        "--where": own("where"),
        "the reading of replies": judge.prompt.name,
    }


def _served(run: PairItems) -> dict[str, Any]:
    return {"the served model": ", ".join(sorted(filter(None, run.totals.served)))}


def _as_served(run: PairItems) -> dict[str, Any]:
    return _served(run) | {"the parameters as sent": run.totals.parameters}


def _pattern(run: PairItems) -> dict[str, Any]:
    return {"--verdict-pattern": run.totals.judge.prompt.pattern}


def _as_read(run: PairItems) -> dict[str, Any]:
    return _pattern(run) | {"--max-tokens": run.totals.judge.max_tokens}


def _plan(stored: StoredRun) -> dict[str, Any]:
    return {"--order": stored.manifest.order, "--seed": stored.manifest.seed}


def _differing(before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    for name, was in before.items():
        if was != after[name]:
            yield f"{name} (was {was!r}, is {after[name]!r})"
