"""What a run will take to detect a difference, or what difference it can detect."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydantic import Field

from swapjudge.errors import SettingsError
from swapjudge.fields import Settings, setting
from swapjudge.report.document import Document, document_of
from swapjudge.report.savings import WIN_RATES, ExpectedCalls, Forecast, OpenMatchups, savings_table
from swapjudge.report.summary import Summary
from swapjudge.report.tables import Table
from swapjudge.report.text import MISSING, count, dollars, percent, round_percent
from swapjudge.stats.estimates import MIN_PROMPTS, Record, rounded
from swapjudge.stats.power import ASSUMED_CONSISTENCY, ScoreSpread, Scoring
from swapjudge.stats.sequential import FIRST_LOOK, look_sizes
from swapjudge.swap import POLICIES


class PlanSettings(Settings):
    difference: float | None = setting(
        None, "The distance from 0.5 to detect: 0.03 for a win rate of 53%.", "D", ge=1e-6, le=0.5
    )
    pairs: int | None = setting(
        None, "Instead of a difference: how small a one these pairs can detect.", ge=1, le=10**12
    )
    pilot: Path | None = setting(
        None,
        "A run folder, perhaps from --limit, that supplies the consistency, the ties, "
        "the losses and the cost of a call.",
        "RUN",
    )
    consistency: float | None = setting(
        None,
        "The share of pairs on which both orders agree. "
        f"By default the pilot's, or else {ASSUMED_CONSISTENCY}.",
        gt=0,
        le=1,
    )
    alpha: float = setting(0.05, "The two-sided chance of a false winner.", ge=1e-12, le=0.5)
    power: float = setting(0.8, "The chance of detecting the difference.", ge=0.5, lt=1)
    cost_per_call: float | None = setting(None, "Dollars a call. By default the pilot's.", ge=0)


class Need(Record):
    """None where the difference is out of this scoring's reach, or the pairs are too few."""

    difference: float | None = None
    usable: int | None = None
    """Pairs that get a score."""
    pairs: int | None = None
    calls: int | None = None
    usd: float | None = None


class Plan(Record):
    alpha: float
    power: float
    consistency: float
    ties: float
    """The share of pairs that are a tie in both orders."""
    partial: float
    lost: float
    """The share of pairs that end unusable or failed."""
    identical: float
    """The share of pairs with identical answers, which are ties at no call."""
    cost_per_call: float | None
    by_policy: dict[Scoring, Need]
    """The three policies in both orders, and `random`: `average` from one call a pair."""
    until_clear: list[ExpectedCalls] = Field(default_factory=list)
    """What --until-clear takes of the calls that `tie` needs, for some win rates."""
    warnings: list[str] = Field(default_factory=list)
    """Which of the figures above are assumed, or rest on little."""


def plan(settings: PlanSettings, pilot: Summary | None = None) -> Plan:
    """For one matchup, with a prompt of its own for each pair."""
    if (settings.difference is None) == (settings.pairs is None):
        raise SettingsError("Give either --difference, such as 0.03, or --pairs, but not both.")
    is_small = pilot is not None and 0 < pilot.outcomes.swapped < MIN_PROMPTS
    consistency, ties, partial = _shares(settings, None if is_small else pilot)
    lost, identical, price = 0.0, 0.0, settings.cost_per_call
    if pilot and pilot.pairs.judged:
        finished = pilot.pairs.total - pilot.pairs.pending
        lost, identical = pilot.pairs.lost / finished, pilot.pairs.identical / finished
    if price is None and pilot and pilot.cost.usd is not None and pilot.cost.calls:
        # Where the provider reports no usage, all the money is unconfirmed.
        price = (pilot.cost.usd or pilot.cost.unconfirmed_usd) / pilot.cost.calls
    # Among the pairs that get a score, the identical ones are consistent ties.
    free = identical / (1 - lost)
    mix = free + (1 - free) * consistency, free + (1 - free) * ties, (1 - free) * partial
    scorings: tuple[Scoring, ...] = (*POLICIES, "random")
    by_policy = {
        scoring: _need(
            ScoreSpread.of(scoring, *mix, lost),
            settings,
            calls_a_pair=(1 if scoring == "random" else 2) * (1 - identical),
            price=price,
        )
        for scoring in scorings
    }
    return Plan(
        alpha=settings.alpha,
        power=settings.power,
        consistency=consistency,
        ties=ties,
        partial=partial,
        lost=lost,
        identical=identical,
        cost_per_call=price,
        warnings=list(_warnings(settings, pilot, is_small=is_small)),
        by_policy=by_policy,
        until_clear=_until_clear(by_policy["tie"], ScoreSpread.of("tie", *mix, lost)),
    )


def _until_clear(need: Need, spread: ScoreSpread) -> list[ExpectedCalls]:
    if not (need.pairs and need.calls and need.pairs > FIRST_LOOK):
        return []
    added = np.diff(look_sizes(need.pairs), prepend=0).tolist()
    forecast = Forecast(matchups=[OpenMatchups(need.pairs, added)], spread=spread)
    win_rates = sorted({*WIN_RATES, rounded(0.5 + (need.difference or 0))})
    return forecast.expected(need.calls, need.usd, win_rates)


def _warnings(settings: PlanSettings, pilot: Summary | None, *, is_small: bool) -> Iterator[str]:
    if pilot and is_small:
        yield (
            f"The pilot's consistency and ties are not used: it has only "
            f"{count(pilot.outcomes.swapped, 'pair')} in both orders, and it takes {MIN_PROMPTS}."
        )
    if settings.consistency is None and (pilot is None or is_small):
        yield (
            f"The two orders are assumed to agree on {round_percent(ASSUMED_CONSISTENCY)} of "
            "pairs. --consistency or a --pilot run gives your judge's own figure."
        )
    if (
        pilot
        and settings.cost_per_call is None
        and pilot.cost.unconfirmed_usd
        and not pilot.cost.usd
    ):
        yield "The costs are upper bounds: the pilot's provider confirmed no bill."


def _shares(settings: PlanSettings, pilot: Summary | None) -> tuple[float, float, float]:
    """Consistent pairs, ties and partial ties. The pilot's mix is kept at another consistency."""
    if pilot is None or pilot.consistency is None:
        if pilot and settings.consistency is None:
            raise SettingsError("The pilot judged no pair in both orders. Give --consistency.")
        return settings.consistency or ASSUMED_CONSISTENCY, 0, 0
    consistency, outcomes = settings.consistency or pilot.consistency.value, pilot.outcomes
    ties = consistency * outcomes.tie / max(outcomes.agreed, 1)
    partial = (1 - consistency) * outcomes.partial / max(outcomes.swapped - outcomes.agreed, 1)
    return consistency, rounded(ties), rounded(partial)


def _need(
    spread: ScoreSpread, settings: PlanSettings, calls_a_pair: float, price: float | None
) -> Need:
    difference, pairs, usable = settings.difference, settings.pairs, None
    if difference is not None:
        usable = spread.usable_needed(difference, settings.alpha, settings.power)
        pairs = spread.pairs_needed(difference, settings.alpha, settings.power)
    elif pairs is not None:
        usable = round(pairs * spread.kept)
        difference = spread.detectable(pairs, settings.alpha, settings.power)
    if pairs is None:
        return Need(difference=difference)
    calls = round(pairs * calls_a_pair)
    usd = None if price is None else rounded(calls * price)
    return Need(difference=difference, usable=usable, pairs=pairs, calls=calls, usd=usd)


@document_of.register
def _of_plan(result: Plan, rows: int) -> Document:
    priced = result.cost_per_call is not None
    lines = [
        (
            "one random order" if scoring == "random" else f"--on-flip {scoring}",
            _win_rate(need),
            *(MISSING if n is None else f"{n:,}" for n in (need.usable, need.pairs, need.calls)),
            *[MISSING if need.usd is None else dollars(need.usd)] * priced,
        )
        for scoring, need in result.by_policy.items()
    ]
    title = "What it takes to tell a win rate from 50%"
    header = ("scoring", "win rate", "pairs scored", "pairs", "calls", *["cost"] * priced)
    table = Table(title, header, lines, note=" ".join(_notes(result)))
    need, tables = result.by_policy["tie"], [table]
    if result.until_clear:
        title = f"What `run --until-clear` is expected to take of {need.calls:,} calls"
        note = (
            "These are means under --on-flip tie, at that command's error rate of 5%. Its wider "
            "intervals miss a narrow win a little more often."
        )
        tables.append(savings_table(title, result.until_clear, note))
    return Document([_advice(need)], tables, result.warnings)


def _win_rate(need: Need) -> str:
    return MISSING if need.difference is None else f"{0.5 + need.difference:.2%}"


def _advice(need: Need) -> str:
    default = "Under --on-flip tie, the default,"
    if need.pairs is None:
        return f"{default} flips and ties keep the win rate below {_win_rate(need)}."
    if need.difference is None:
        return f"{default} no difference can be detected with {count(need.pairs, 'pair')}."
    cost = "" if need.usd is None else f", for about {dollars(need.usd)}"
    pairs = count(need.pairs, "pair")
    return f"{default} {pairs} can tell a win rate of {_win_rate(need)} from 50%{cost}."


def _notes(result: Plan) -> Iterator[str]:
    yield (
        f"Such a run finds the winner {round_percent(result.power)} of the time, and names a false "
        f"one between level models {round_percent(result.alpha)} of the time, if the two orders "
        f"agree on {percent(result.consistency)} of pairs. --on-flip says how the other pairs "
        "score: as a tie, not at all (drop), or as the average of their verdicts."
    )
    yield (
        "Each win rate is as that scoring measures it: the same two models stand further apart "
        "under 'drop' than under 'tie'. Each pair is taken to have a prompt of its own."
    )
    if result.ties or result.partial or result.lost:
        yield (
            f"From the pilot: {percent(result.ties)} ties, {percent(result.partial)} ties in one "
            f"order, {percent(result.lost)} unusable or failed."
        )
    if result.identical:
        yield f"{percent(result.identical)} of pairs have identical answers: ties, at no call."
    if any(need.pairs is None or need.difference is None for need in result.by_policy.values()):
        yield "A dash: out of that scoring's reach."
