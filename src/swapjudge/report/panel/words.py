"""What is said of several judges."""

from collections.abc import Iterator

from swapjudge.report.cautions import always_ties
from swapjudge.report.families import families
from swapjudge.report.panel.summary import JudgeComparison
from swapjudge.report.summary import Summary
from swapjudge.report.text import against, count, dollars, name, names, percent, round_percent


def on_the_judges(summary: Summary) -> str | None:
    """In place of what is said of one judge."""
    if summary.consistency is None:
        return None
    members, threshold = summary.by_judge, summary.min_consistency
    failing = [member.judge for member in members if member.valid is False]
    short = f" Below that: {names(failing)}." * bool(failing)
    return (
        f"The win rates go by the majority of {len(members)} judges. "
        * bool(summary.pairs.judged)
        + f"Over all judges, both orders agree on {against(summary.consistency.value, threshold)} "
        f"of pairs, and {round_percent(threshold)} is required"
        + ("." if summary.valid else ", so any winner is provisional.")
        + short
    )


def choice(summary: Summary) -> str | None:
    compared = summary.judge_comparison
    rest = [m.judge for m in summary.by_judge if compared and m.judge not in compared.worse]
    if not (compared and rest and compared.agreement):
        return None
    has_labels = any(difference.figure == "accuracy" for difference in compared.differences)
    basis = "accuracy or consistency" if has_labels else "consistency"
    chosen = compared.cheapest or rest[0]
    if len(rest) == 1:
        said = f"{name(chosen)} is the only judge not shown to be worse than another in {basis}."
    elif compared.cheapest:
        price = dollars(1000 * (compared.usd_per_pair[chosen] or 0))
        said = (
            f"The cheapest judge not shown to be worse than another in {basis} is "
            f"{name(chosen)}, at {price} for 1,000 pairs.{_doubt(compared, has_labels)}"
        )
    else:
        said = f"{names(rest)} are not shown to be worse than another judge in {basis}."
    return said + " A consistent judge may still be wrong: `swapjudge label` checks that." * (
        not has_labels
    )


def _doubt(compared: JudgeComparison, has_labels: bool) -> str:
    """Not shown to be worse is not shown to be as good."""
    figure = "accuracy" if has_labels else "consistency"
    gaps = [
        (d.difference.high, d.higher)
        if d.lower == compared.cheapest
        else (-d.difference.low, d.lower)
        for d in compared.differences
        if d.figure == figure and compared.cheapest in (d.higher, d.lower)
    ]
    gap, rival = max(gaps, default=(0, ""))
    return f" Its {figure} may yet be {100 * gap:.0f} points below that of {name(rival)}." * (
        gap >= 0.015
    )


def panel_cautions(summary: Summary) -> Iterator[str]:
    yield from _winners(summary)
    members, pairs = summary.by_judge, summary.pairs
    if members and (lacking := pairs.unusable + pairs.failed + pairs.pending):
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
        own = set().union(*map(families, [member.judge, *member.served_models]))
        kin = {model for model in summary.models if families(model) & own}
        if any((m.model_a in kin) != (m.model_b in kin) for m in summary.matchups):
            judges.setdefault(tuple(sorted(kin)), []).append(member.judge)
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
