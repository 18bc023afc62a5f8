"""`--stratum-margin`: A is no worse than a margin, in every group."""

from swapjudge.report.early_stop import WITHOUT_IT, stopped_early
from swapjudge.report.gates import mixed_sides, no_worse, obstacle
from swapjudge.report.groups.summary import Group, Grouping
from swapjudge.report.groups.words import label, noun
from swapjudge.report.summary import UNSOUND, Gate, Summary
from swapjudge.report.text import against, count, round_percent
from swapjudge.stats.estimates import MIN_PROMPTS

GATE = "stratum_margin"
NO_GROUPS = (
    "--stratum-margin needs groups, and the input has no strata. Name a column with --by COLUMN, "
    "or use --margin for all pairs together."
)


def group_gate(summary: Summary, margin: float, min_judged: float) -> Gate:
    """Every group must pass by itself, which needs no allowance for their number."""
    threshold, found = 0.5 - margin, summary.by_group
    if found is None:
        return obstacle(GATE, NO_GROUPS, threshold)
    claim = f"{no_worse(margin)} in every {noun(found)}"
    if text := mixed_sides(claim, summary.matchups):
        return obstacle(GATE, text, threshold)
    lacks = [(group, _lack(group, min_judged)) for group in found.groups]
    rates = [(group, group.win_rate) for group, lack in lacks if group.win_rate and not lack]
    lacking = [(group, lack) for group, lack in lacks if lack]
    # A group that is surely too bad says more than one of which too little is known.
    worse = [(group, rate) for group, rate in rates if rate.high < threshold]
    if lacking and not worse:
        (group, lack), others = lacking[0], len(lacking) - 1
        more = f", and {others:,} more {'has' if others == 1 else 'have'} too little" * bool(others)
        advice = _more_data(summary, found, group)
        if _lost_too_many(group, min_judged):
            advice = "Mend what the report lists as a problem, or lower --min-judged."
        where = label(group, summary)
        text = f"There is too little data to show that {claim}: {where} {lack}{more}. {advice}"
        return obstacle(GATE, text, threshold)
    group, rate = min(worse or rates, key=lambda each: each[1].low)
    text = (
        f"The lower bound in {label(group, summary)} is {against(rate.low, threshold)}; it must "
        f"exceed {round_percent(threshold)} to show that {claim}."
    )
    if (others := sum(each.low <= threshold for _, each in rates) - 1) > 0:
        text += f" {others:,} more {'falls' if others == 1 else 'fall'} short too."
    if not worse and rate.low <= threshold:
        text += f" Its {count(group.prompts, 'prompt')} leave that open. "
        text += _more_data(summary, found, group)
    passed = rate.low > threshold
    return Gate(name=GATE, passed=passed, value=rate.low, threshold=threshold, text=text)


def _lack(group: Group, min_judged: float) -> str | None:
    if not group.total:
        return "has no pair in the sample"
    if _lost_too_many(group, min_judged):
        return f"has {count(group.lost, 'pair')} that ended unusable or failed"
    if group.win_rate is None:
        return "has no win rate"
    if group.basis in UNSOUND:
        return "has no win rate free of position bias"
    if group.prompts < MIN_PROMPTS:
        return f"has {group.prompts} of the {MIN_PROMPTS} prompts that it takes"
    return None


def _lost_too_many(group: Group, min_judged: float) -> bool:
    done = group.judged + group.identical
    return group.lost > 0 and done / (done + group.lost) < min_judged


def _more_data(summary: Summary, found: Grouping, group: Group) -> str:
    if stopped_early(summary):
        return f"The stop did not wait for each {noun(found)}. {WITHOUT_IT}"
    if group.basis in UNSOUND:
        return "Judge the pairs in both orders."
    if summary.sampled_from:
        return "Raise --sample."
    if summary.pairs.pending:
        return "Finish the run."
    return "Add prompts, or group by a column with fewer values (--by)."
