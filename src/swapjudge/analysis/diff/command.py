"""`swapjudge diff`: two checkpoints against one baseline, or two judges on the same answers."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from swapjudge.analysis.diff import agreement, checkpoint_words
from swapjudge.analysis.diff import differences as differing
from swapjudge.analysis.diff.changed import Changed, changed_for_checkpoints, changed_for_judges
from swapjudge.analysis.diff.checkpoints import compare, gates_of
from swapjudge.analysis.diff.links import Linked, link_runs
from swapjudge.analysis.diff.page import browser_of_changes
from swapjudge.analysis.diff.shared_pairs import Aligned, Matches, run_of
from swapjudge.analysis.diff.summarize import Compared, summarize_diff
from swapjudge.analysis.diff.summary import Diff, SharedPairs
from swapjudge.analysis.diff.words import ONE_AT_A_TIME
from swapjudge.errors import SettingsError
from swapjudge.evidence import Floats, Ints
from swapjudge.fields import Settings, setting
from swapjudge.jobs.common.pair_items import PairItems
from swapjudge.jobs.common.pair_job import PairJob
from swapjudge.jobs.table import open_pairs
from swapjudge.keywords import PathLike
from swapjudge.report.html.page import page_pieces
from swapjudge.report.html.page_file import PageFile, write_page
from swapjudge.report.summary import conclusion_fields
from swapjudge.report.text import count, plain
from swapjudge.stats.estimates import Groups
from swapjudge.stats.scores import judged
from swapjudge.store.manifest import Manifest
from swapjudge.swap import Outcome, Policy

# Of checkpoints too, the JSON has these for the pairs whose answers did not change.
_OF_THE_JUDGE = ("consistency", "first_position", "accuracy", "cost", "agreement", "noise")


class DiffSettings(Settings):
    on_flip: Policy | None = setting(
        None, "The policy of the win rates. Without it: the earlier run's.", "tie|drop|average"
    )
    check: bool = setting(
        False,
        "Exit with status 4 on a significant regression of the model or the judge, or if the runs "
        "cannot be compared.",
    )
    all: bool = setting(False, "Show every row and figure. --json always has them.")
    out: PageFile | None = setting(
        None, "Write an HTML page of the changed pairs, with both runs' replies.", "FILE"
    )

    def policy_for(self, manifests: Sequence[Manifest]) -> Policy:
        """One for all the runs, of which the earliest comes first."""
        if any(manifest.order != "both" for manifest in manifests):
            return "average"
        policy: Policy = self.on_flip or manifests[0].report["on_flip"]
        return policy


def diff_runs(before: PathLike, after: PathLike, settings: DiffSettings) -> Diff:
    with (
        open_pairs(before, "diff", costs=True) as first,
        open_pairs(after, "diff", costs=True) as second,
    ):
        if first.stored.folder.path.samefile(second.stored.folder.path):
            raise SettingsError("Both runs are the same folder. To measure noise, run it anew.")
        by_id = differing.both_have_ids(first.pairs, second.pairs)
        matches = Matches(first.pairs.table, second.pairs.table, by_id=by_id)
        linked = None
        if len(matches.before) < min(len(first.evidence), len(second.evidence)):
            linked = link_runs(first, second)
            if not (len(linked.index) and any(link.is_changed for link in linked.links)):
                linked = None
        diff = None
        if len(matches.before):
            pairs, relabelled = matches.aligned(first, second)
            changed = changed_for_judges(pairs)
            shared = _shared(pairs, matches, relabelled)
            diff = _of_judges(pairs, shared, changed, settings, mixed=bool(linked))
        if linked and not differing.judge_differences(first.pairs, second.pairs):
            of_judge = {key: getattr(diff, key) for key in _OF_THE_JUDGE} if diff else {}
            pairs, changed = linked.pairs, changed_for_checkpoints(linked.pairs)
            diff = _of_checkpoints(first, second, linked, changed, settings)
            diff = diff.model_copy(update=of_judge)
        if not diff:
            cause = _nothing_shared(first.pairs, second.pairs, matches, mixed=bool(linked))
            folders = f"{first.stored.folder.path} and {second.stored.folder.path}"
            raise SettingsError(f"{folders} share no pair. {cause}")
        if settings.out:
            write_page(page_pieces(diff, browser_of_changes(diff, pairs, changed)), settings.out)
        return diff


def _of_checkpoints(
    first: PairJob[Any],
    second: PairJob[Any],
    linked: Linked,
    changed: Changed,
    settings: DiffSettings,
) -> Diff:
    runs, evidence = linked.pairs.runs, linked.pairs.evidence
    policy = settings.policy_for([run.stored.manifest for run in runs])
    found = compare(first, second, linked, policy)
    rates = list(filter(None, found.rates))
    gates, groups = gates_of(rates, found.obstacles), Groups.of(evidence[0].cluster)
    of_calls = list(differing.call_differences(linked.pairs))
    counts = {"model": found.pairs.other_answers, "baseline": found.pairs.other_baseline}
    answers = [f"the {whose}'s answer, in {count(n, 'pair')}" for whose, n in counts.items() if n]
    diff = Diff(
        **conclusion_fields(gates, check=settings.check, show_all=settings.all),
        compares="checkpoints",
        before=run_of(first.pairs),
        after=run_of(second.pairs),
        differences=[*(answers or ["the model"]), *of_calls, *differing.plan_differences(*runs)],
        same_settings=not of_calls,
        pairs=found.pairs,
        judged=agreement.readable(*evidence, groups),
        ties=agreement.ties(*evidence, groups),
        policy=policy,
        win_rates=rates,
        changed=changed.pairs,
        page=str(settings.out) if settings.out else None,
    )
    unseen = [] if settings.check else [gate.text for gate in found.obstacles]
    words = {
        "sentences": checkpoint_words.sentences(diff, found.obstacles),
        "warnings": [*unseen, *checkpoint_words.cautions(diff, linked)],
    }
    return diff.model_copy(update=words)


def _shared(pairs: Aligned, matches: Matches, relabelled: int) -> SharedPairs:
    old, new = pairs.evidence
    recorded = any(pairs.same_answers(place) for place in range(len(old)))
    return SharedPairs(
        shared=len(old),
        judged=np.count_nonzero(judged(old) & judged(new)),
        only_before=len(pairs.runs[0].table) - len(old),
        only_after=len(pairs.runs[1].table) - len(new),
        other_texts=matches.other_texts,
        replaced=matches.replaced,
        other_labels=relabelled,
        other_answers=0 if recorded else None,
        other_baseline=0 if recorded else None,
    )


def _of_judges(
    pairs: Aligned, shared: SharedPairs, changed: Changed, settings: DiffSettings, *, mixed: bool
) -> Diff:
    of_calls = list(differing.call_differences(pairs))
    other_judge = differing.judge_differences(*pairs.runs)
    return summarize_diff(
        _compared(pairs, 0),
        _compared(pairs, 1),
        shared,
        changed.pairs,
        differences=[*of_calls, *differing.plan_differences(*pairs.runs)],
        same_settings=not of_calls,
        policy=settings.policy_for([run.stored.manifest for run in pairs.runs]),
        check=settings.check,
        show_all=settings.all,
        page=str(settings.out) if settings.out else None,
        mixed=mixed,
        has_reused=any(run.stored.ledger.reused for run in pairs.runs),
        may_be_checkpoints=shared.other_answers is None and not other_judge,
    )


def _nothing_shared(old: PairItems, new: PairItems, matches: Matches, *, mixed: bool) -> str:
    if mixed:
        causes = plain("; ".join(differing.judge_differences(old, new)), 300)
        both = f"The answers changed, and so did {causes}."
        return f"{both} Either could move a win rate, so {ONE_AT_A_TIME}"
    if not differing.both_have_ids(old, new):
        return "An import's rows have neither ids nor texts, so none can be recognised."
    one, other = ((t.ids[0], t.models_a[0], t.models_b[0]) for t in (old.table, new.table))
    return (
        f"{matches.other_texts:,} have the same id and models, but other prompts. "
        * bool(matches.other_texts)
        + "Two judges need the same answers. Two checkpoints need the same prompts and baseline, "
        "and among several, names that tell which follows which. The first pairs, by id and "
        f"models, are {one} and {other}."
    )


def _compared(pairs: Aligned, run: int) -> Compared:
    items, evidence = pairs.runs[run], pairs.evidence[run]
    if not items.totals.judge.price:
        return Compared(run_of(items), evidence)
    usd = np.where(evidence.outcomes == Outcome.PENDING, np.nan, _costs(items, pairs.rows[run]))
    return Compared(run_of(items), evidence, usd)


def _costs(items: PairItems, rows: Ints) -> Floats:
    """What each row's replies cost. A call that serves several of the rows is split among them.

    NaN where a reply came without its bill: what is reserved for it is only an upper bound.
    """
    costs = items.stored.ledger.costs
    spent = {key: np.nan if cost.unbilled else cost.billed for key, cost in costs.items()}
    keys = [items.keys(row, items.planned(row)) for row in rows.tolist()]
    users = Counter(key for both in keys for key in both)
    return np.array([sum(spent.get(key, 0.0) / users[key] for key in both) for both in keys])
