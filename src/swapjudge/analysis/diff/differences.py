"""What differs between two runs besides their pairs: the judge, its prompt and the plan."""

from collections.abc import Iterator
from typing import Any

from swapjudge.analysis.diff.shared_pairs import Aligned
from swapjudge.jobs.common.pair_items import PairItems
from swapjudge.store.manifest import ImportOrigin

_UNNAMED = "imported"  # an import's judge, where its rows name none


def either_is_import(old: PairItems, new: PairItems) -> bool:
    return any(run.stored.manifest.is_imported for run in (old, new))


def both_have_ids(old: PairItems, new: PairItems) -> bool:
    return not any(run.stored.manifest.state(ImportOrigin).numbered_rows for run in (old, new))


def judge_differences(old: PairItems, new: PairItems) -> list[str]:
    """What is known to make them two judges, whose win rates need not be on one scale."""
    before, after = old.totals.judge, new.totals.judge
    if either_is_import(old, new):
        names = {judge.name.rpartition("/")[2] for judge in (before, after)} - {_UNNAMED}
        return [f"the judge (was {before.name!r}, is {after.name!r})"] * (len(names) > 1)
    found = before.differences(after) + list(_differing(old, new, "--verdict-pattern"))
    if not found and all(any(run.totals.served) for run in (old, new)):
        found += _differing(old, new, "the served model")
    return found


def call_differences(pairs: Aligned) -> Iterator[str]:
    """What may have changed a verdict, besides the prompts and answers."""
    old, new = pairs.runs
    before, after = old.totals.judge, new.totals.judge
    if either_is_import(old, new):
        yield from _differing(
            old, new, "the judge", "the imported files", "--where", "the reading of replies"
        )
        yield "perhaps the prompt and parameters, which an import does not record"
        return
    examples = [len(judge.prompt.examples) for judge in (before, after)]
    for difference in before.differences(after):
        counted = difference.startswith("the prompt's examples")
        yield "the prompt's examples ({}, then {})".format(*examples) if counted else difference
    if before.name == after.name and before.requested == after.requested:
        yield from _differing(old, new, "the served model", "the parameters as sent")
    yield from _differing(old, new, "--verdict-pattern", "--max-tokens")
    yield from shown_differences(pairs)


def shown_differences(pairs: Aligned) -> Iterator[str]:
    """What else the judge was shown of a pair, besides its prompt and answers."""
    old, new = pairs.runs
    if either_is_import(old, new):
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
    return _differing(old, new, "--order", "--seed")


def _differing(old: PairItems, new: PairItems, *names: str) -> Iterator[str]:
    before, after = _settings(old, new), _settings(new, old)
    for name in names:
        if before[name] != after[name]:
            yield f"{name} (was {before[name]!r}, is {after[name]!r})"


def _settings(run: PairItems, other: PairItems) -> dict[str, Any]:
    """Of an import's files and filters, only those that the other run lacks."""
    totals, manifest = run.totals, run.stored.manifest
    mine, theirs = manifest.state(ImportOrigin), other.stored.manifest.state(ImportOrigin)
    return {
        "the judge": totals.judge.name,
        "the imported files": ", ".join(s for s in mine.sources if s not in theirs.sources) or None,
        "--where": ", ".join(w for w in mine.where if w not in theirs.where) or None,
        "the reading of replies": totals.judge.prompt.name,
        "the served model": ", ".join(sorted(filter(None, totals.served))),
        "the parameters as sent": totals.parameters,
        "--verdict-pattern": totals.judge.prompt.pattern,
        "--max-tokens": totals.judge.max_tokens,
        "--order": manifest.order,
        "--seed": manifest.seed,
    }
