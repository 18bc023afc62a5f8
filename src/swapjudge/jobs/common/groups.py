"""`--by` and `--stratum-margin`."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
from pydantic import BaseModel

from swapjudge.errors import SettingsError
from swapjudge.inputs.problems import quoted
from swapjudge.jobs.common.group_column import GroupColumn, Names
from swapjudge.jobs.common.pair_items import coded
from swapjudge.jobs.common.panel import Panel
from swapjudge.report.groups.figures import Membership, grouping
from swapjudge.report.groups.gate import NO_GROUPS
from swapjudge.report.groups.section import with_groups
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import MAX_STRATUM_MATCHUPS, Summary
from swapjudge.stats.contrasts import MIN_TESTED
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import PairTable

_FEW_GROUPS = 25  # so many can be read, however small they are


class _Sampled(BaseModel):
    """In run.json, under --sample."""

    sample: int | None = None


def groups_part(panel: Panel, settings: ReportSettings) -> Callable[[Summary], Summary]:
    """What adds `by_group` and its gate to the panel's summary. It refers to no job or table."""
    if not settings.by and settings.stratum_margin is None:
        return lambda summary: summary
    members, evidence = membership(panel, settings), panel.evidence

    def add(summary: Summary) -> Summary:
        found = grouping(evidence, members, summary, settings) if members else None
        return with_groups(summary, found, settings)

    return add


def group_names(panel: Panel, settings: ReportSettings) -> list[Names] | None:
    """Each row's groups under --by, as `by_group` names them."""
    members = membership(panel, settings) if settings.by else None
    if not members:
        return None
    found: list[Names] = [()] * len(panel.evidence)
    for row, code in zip(members.rows.tolist(), members.group.tolist(), strict=True):
        found[row] += (members.names[code],)
    return found


def check_groups(stored: StoredRun, table: PairTable, settings: ReportSettings) -> None:
    """Refuses a --by that the input cannot serve, before any call."""
    if settings.by:
        _check_size(table, GroupColumn(stored, table, settings.by).of(table), settings.by)
    if settings.stratum_margin is None:
        return
    if not settings.by and not any(table.strata):
        raise SettingsError(NO_GROUPS)
    if getattr(settings, "until_clear", False):
        raise SettingsError(
            "--until-clear stops once all pairs together are clear, which leaves too few in each "
            "group for --stratum-margin. Leave it out, or save calls with --sample N."
        )


def membership(panel: Panel, settings: ReportSettings) -> Membership | None:
    """None without --by and without strata. The whole input decides which groups there are."""
    items = panel.members[0].items
    stored, table = items.stored, items.table
    is_sample = stored.manifest.state(_Sampled).sample
    whole = PairTable.read(stored.folder.pairs) if is_sample else table
    if not settings.by and not any(whole.strata):
        return None
    column = GroupColumn(stored, whole, settings.by or None)
    in_whole = column.of(whole)
    if settings.by:
        _check_size(whole, in_whole, settings.by)
    found, unsampled = in_whole, []
    if is_sample:
        found = column.of(table)
        held = {(name, frozenset(models)) for name, *models in _cells(table, found)}
        cells = {(cell[0], frozenset(cell[1:])): cell for cell in _cells(whole, in_whole)}
        unsampled = sorted((cell for key, cell in cells.items() if key not in held), key=str)
    names, group = coded(list(chain.from_iterable(found)))
    rows = np.repeat(np.arange(len(table)), list(map(len, found)))
    return Membership(settings.by or None, column.kind, names, rows, group.astype(int), unsampled)


def _cells(table: PairTable, found: list[Names]) -> Iterator[tuple[str | None, str, str]]:
    for names, a, b in zip(found, table.models_a, table.models_b, strict=True):
        for name in names:
            yield name, a, b


def _check_size(table: PairTable, found: list[Names], column: str) -> None:
    held = zip(found, table.prompt_ids, strict=True)
    prompts = Counter(name for name, _ in {(n, prompt) for names, prompt in held for n in names})
    prompts.pop(None, None)
    advice = "Group by a column with fewer values; `export --format csv` has a row for each pair."
    if not prompts:
        raise SettingsError(f"--by {quoted(column)}: that column is empty in every row.")
    if len(prompts) > _FEW_GROUPS and max(prompts.values()) < MIN_TESTED:
        raise SettingsError(
            f"--by {quoted(column)} has {len(prompts):,} different values, and none is on "
            f"{MIN_TESTED} prompts, so no group would show anything. {advice}"
        )
    if (cells := len(set(_cells(table, found)))) > MAX_STRATUM_MATCHUPS:
        raise SettingsError(
            f"--by {quoted(column)} would give {cells:,} win rates, one for each value in each "
            f"matchup, and the limit is {MAX_STRATUM_MATCHUPS:,}. {advice}"
        )
