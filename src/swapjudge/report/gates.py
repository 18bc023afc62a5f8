"""The conditions that `--check` turns into an exit status."""

from collections.abc import Sequence
from itertools import compress
from typing import Literal

from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import UNSOUND, Gate, Matchup, PairCounts, Tally
from swapjudge.report.text import against, name, round_percent
from swapjudge.stats.estimates import clearly_below


def gates(tally: Tally, matchups: Sequence[Matchup], settings: ReportSettings) -> list[Gate]:
    consistency = tally.consistency.value if tally.consistency else None
    result = [
        at_least("consistency", "Consistency", consistency, settings.min_consistency),
        _judged(tally.pairs, matchups, settings),
    ]
    if settings.require_better:
        result.append(_above("better", "A is better", matchups, 0.5))
    if settings.margin is not None:
        result.append(_above("margin", no_worse(settings.margin), matchups, 0.5 - settings.margin))
    return result


def obstacle(gate: str, text: str, threshold: float = 0) -> Gate:
    """A gate that fails because there is no figure to hold to it."""
    return Gate(name=gate, passed=False, value=None, threshold=threshold, text=text)


def no_worse(margin: float) -> str:
    return f"A is at most {100 * margin:g} points worse"


def mixed_sides(claim: str, matchups: Sequence[Matchup]) -> str | None:
    """Why a claim about A means nothing, if the rows disagree on which model that is."""
    if not (mixed := next((m for m in matchups if m.turned), None)):
        return None
    return (
        f"To show that {claim}, A must be one model, but the rows name both "
        f"{name(mixed.model_a)} and {name(mixed.model_b)} as A. Give `run` or `import` "
        "--baseline NAME, which makes that model B."
    )


def _judged(pairs: PairCounts, matchups: Sequence[Matchup], settings: ReportSettings) -> Gate:
    """Of many small matchups some fall short by chance, which matters only to a claim on each."""
    least = settings.min_judged
    needed = pairs.total - sum(m.unneeded for m in matchups)
    share = _done(pairs) / needed if _done(pairs) else None
    gate = at_least("judged", "The share of pairs judged", share, least)
    if not gate.passed or len(matchups) < 2:
        return gate
    if not settings.has_gate_on_a:
        short = clearly_below([(_done(m), m.total - m.unneeded) for m in matchups], least)
        matchups = list(compress(matchups, short))
    share, a, b = min(
        ((_done(m) / (m.total - m.unneeded), m.model_a, m.model_b) for m in matchups),
        default=(1.0, "", ""),
    )
    subject = f"The share of pairs judged for {name(a)} against {name(b)}"
    return at_least("judged", subject, share, least) if share < least else gate


def _done(pairs: PairCounts | Matchup) -> int:
    return pairs.judged + pairs.identical


def at_least(
    gate: Literal["consistency", "judged"], subject: str, value: float | None, threshold: float
) -> Gate:
    found = "has no data" if value is None else f"is {against(value, threshold)}"
    return Gate(
        name=gate,
        passed=value is not None and value >= threshold,
        value=value,
        threshold=threshold,
        text=f"{subject} {found}; it must reach {round_percent(threshold)}.",
    )


def _above(
    gate: Literal["better", "margin"], claim: str, matchups: Sequence[Matchup], threshold: float
) -> Gate:
    """Every matchup must pass by itself, which needs no allowance for their number."""
    if text := mixed_sides(claim, matchups):
        return obstacle(gate, text, threshold)
    bounds = [(m.win_rate.low, m) for m in matchups if m.win_rate and m.basis not in UNSOUND]
    if not bounds or len(bounds) < len(matchups):
        need = (
            "a win rate free of position bias"
            if all(m.judged for m in matchups)
            else "a judged pair"
        )
        text = f"To show that {claim}, every matchup needs {need}."
        return obstacle(gate, text, threshold)
    low, worst = min(bounds, key=lambda bound: bound[0])
    text = (
        f"The lower bound of {name(worst.model_a)} against {name(worst.model_b)} is "
        f"{against(low, threshold)}; it must exceed {round_percent(threshold)} "
        f"to show that {name(worst.model_a)}{claim.removeprefix('A')}."
    )
    return Gate(name=gate, passed=low > threshold, value=low, threshold=threshold, text=text)
