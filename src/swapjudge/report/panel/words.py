"""What is said of several judges."""

from collections.abc import Iterator, Sequence

from swapjudge.report.cautions import always_ties, favoured_kin
from swapjudge.report.panel.summary import Figure
from swapjudge.report.summary import Summary
from swapjudge.report.text import against, count, dollars, name, names, percent, round_percent


def on_the_judges(summary: Summary) -> str | None:
    """In place of what is said of one judge."""
    if summary.consistency is None:
        return None
    said = f"The win rates go by the majority of {len(summary.by_judge)} judges. "
    return said * bool(summary.pairs.judged) + joint_consistency(summary)


def joint_consistency(summary: Summary) -> str:
    assert summary.consistency
    members, threshold = summary.by_judge, summary.min_consistency
    failing = [member.judge for member in members if member.valid is False]
    short = f" Below that: {names(failing)}." * bool(failing)
    return (
        f"Over all judges, both orders agree on {against(summary.consistency.value, threshold)} "
        f"of pairs, and {round_percent(threshold)} is required"
        + ("." if summary.valid else ", so any winner is provisional.")
        + short
    )


def _not_worse(summary: Summary) -> list[str]:
    compared = summary.judge_comparison
    if not (compared and compared.agreement):
        return []
    return [m.judge for m in summary.by_judge if m.judge not in compared.worse]


def step_for_the_judges(summary: Summary, *, prompted: bool) -> str | None:
    """With several criteria, one list of judges has to serve them all."""
    parts = [part for part in summary.by_criterion or [summary] if part.by_judge]
    if not parts:
        return None
    voters = [member for part in parts for member in part.by_judge]
    silent = list(dict.fromkeys(member.judge for member in voters if not member.pairs.judged))
    if summary.status == "failed" and 0 < len(silent) < len(parts[0].by_judge):
        return (
            f"mend what fails for {names(silent)} and run the command again, or run it with only "
            "the other judges; their replies are kept"
        )
    if summary.valid is not False or not summary.pairs.judged:
        return None
    # A consistent judge may be the less accurate one, or be so only by calling ties.
    unfit = {member.judge for member in voters if not member.valid or member.nearly_always_ties}
    fit = [j for j in _not_worse(parts[0]) if j not in unfit]
    if fit := [judge for judge in fit if all(judge in _not_worse(part) for part in parts)]:
        free = "; the same command without the others makes no call" * prompted
        return f"keep to {names(fit)}, whose orders agree often enough{free}"
    if not prompted:
        return None
    rubric = "--criterion" if parts[0].criterion else "--criteria"
    return (
        "to make the two orders agree, add another judge to the list, as only that one is paid "
        f"for; or give a stricter rubric ({rubric}) or labelled examples (--examples), with a new "
        "--out"
    )


def on_several_criteria(parts: Sequence[Summary]) -> Iterator[str]:
    """What is said of the judges once, in place of a paragraph for each criterion."""
    if not (members := parts[0].by_judge):
        return
    if any(part.pairs.judged for part in parts):
        yield f"The win rates go by the majority of {len(members)} judges."
    rest = [j for j in _not_worse(parts[0]) if all(j in _not_worse(part) for part in parts)]
    if not rest:
        return
    basis = "not shown to be worse than another in consistency, on any criterion"
    prices = [p.judge_comparison.usd_per_pair for p in parts if p.judge_comparison]
    if len(rest) == 1:
        said = f"{name(rest[0])} is the only judge {basis}."
    elif any(each[judge] is None for each in prices for judge in rest):
        said = f"{names(rest)} are {basis}."
    else:
        usd = {judge: sum(each[judge] or 0 for each in prices) for judge in rest}
        chosen = min(usd, key=usd.__getitem__)
        said = (
            f"The cheapest judge {basis}, is {name(chosen)}, at {dollars(1000 * usd[chosen])} for "
            f"1,000 pairs on all of them.{_doubt(parts, chosen, 'consistency')}"
        )
    yield f"{said} A consistent judge may still be wrong."


def choice(summary: Summary) -> str | None:
    compared, rest = summary.judge_comparison, _not_worse(summary)
    if not (compared and rest):
        return None
    has_labels = any(difference.figure == "accuracy" for difference in compared.differences)
    basis = "accuracy or consistency" if has_labels else "consistency"
    chosen = compared.cheapest or rest[0]
    if len(rest) == 1:
        said = f"{name(chosen)} is the only judge not shown to be worse than another in {basis}."
    elif compared.cheapest:
        price = dollars(1000 * (compared.usd_per_pair[chosen] or 0))
        doubt = _doubt([summary], chosen, "accuracy" if has_labels else "consistency")
        said = (
            f"The cheapest judge not shown to be worse than another in {basis} is "
            f"{name(chosen)}, at {price} for 1,000 pairs.{doubt}"
        )
    else:
        said = f"{names(rest)} are not shown to be worse than another judge in {basis}."
    return said + " A consistent judge may still be wrong: `swapjudge label` checks that." * (
        not has_labels
    )


def _doubt(parts: Sequence[Summary], chosen: str, figure: Figure) -> str:
    """Not shown to be worse is not shown to be as good."""
    gaps = [
        (d.difference.high, d.higher) if d.lower == chosen else (-d.difference.low, d.lower)
        for part in parts
        if part.judge_comparison
        for d in part.judge_comparison.differences
        if d.figure == figure and chosen in (d.higher, d.lower)
    ]
    gap, rival = max(gaps, default=(0, ""))
    return f" Its {figure} may yet be {100 * gap:.0f} points below that of {name(rival)}." * (
        gap >= 0.015
    )


def panel_cautions(summary: Summary) -> Iterator[str]:
    yield from _winners(summary)
    members, pairs = summary.by_judge, summary.pairs
    if members and (lacking := pairs.lost + pairs.pending):
        done = [(member.pairs.judged, member.judge) for member in members]
        if (fewest := min(done))[0] < max(done)[0]:
            yield (
                f"The majority leaves out {count(lacking, 'pair')} for a missing vote. "
                f"{name(fewest[1])} has judged the fewest, {fewest[0]:,} of {pairs.total:,}."
            )
    rated = [(m.labels.accuracy.value, m.judge) for m in members if m.labels and m.labels.accuracy]
    own = summary.labels and summary.labels.accuracy
    if own and rated and (best := max(rated))[0] > own.high:
        yield (
            f"The majority matches {percent(own.value)} of the labels, and {name(best[1])} alone "
            f"{percent(best[0])}: the weaker judges outvote it."
        )
    for member in members:
        if member.nearly_always_ties:
            yield f"{name(member.judge)} {always_ties(member.tie_rate or 0)}"
    yield from _kinship(summary)


def _kinship(summary: Summary) -> Iterator[str]:
    judges: dict[tuple[str, ...], list[str]] = {}
    for member in summary.by_judge:
        if kin := favoured_kin(member, [(m.model_a, m.model_b) for m in summary.matchups]):
            judges.setdefault(tuple(kin), []).append(member.judge)
    for models, related in judges.items():
        yield (
            f"Judges tend to favour their own model family: here {names(related)} may favour "
            f"{names(list(models))}."
        )


def _winners(summary: Summary) -> Iterator[str]:
    named: dict[frozenset[str], dict[str, list[str]]] = {}
    for member in summary.by_judge:
        for m in member.matchups:
            if m.winner:
                sides = named.setdefault(frozenset((m.model_a, m.model_b)), {})
                sides.setdefault(m.winner, []).append(member.judge)
    if split := [sides for sides in named.values() if len(sides) > 1]:
        said = ", but ".join(f"{name(model)} for {names(by)}" for model, by in split[0].items())
        more = f" They also differ in {count(len(split) - 1, 'more matchup')}." * (len(split) > 1)
        yield f"The judges name different winners: {said}.{more}"
