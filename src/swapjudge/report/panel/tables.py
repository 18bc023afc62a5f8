"""Judges side by side, and criteria side by side."""

from dataclasses import replace

from swapjudge.report.panel.summary import Difference, Figure, JudgeComparison
from swapjudge.report.rate_tables import leading, pairs_of
from swapjudge.report.summary import Matchup, Summary
from swapjudge.report.tables import BRACKETS, Table, Where, rest_note
from swapjudge.report.text import MISSING, dollars, name, p_value, point, rate, span
from swapjudge.stats.estimates import ALPHA, Estimate

_MAJORITY = "their majority"
_FIGURES: dict[Figure, str] = {
    "accuracy": "accuracy",
    "consistency": "consistency",
    "first_position": "picks first",
    "longer": "longer wins",
    "win_rate": "win rate",
}


def panel_tables(summary: Summary, rows: int) -> list[Table]:
    if not (compared := summary.judge_comparison):
        return []
    tables = [_judges(summary, compared), _differences(compared, rows), _agreement(compared, rows)]
    if len(summary.matchups) > 1:
        tables.insert(1, _matchups(summary, rows))
    return tables


def titled(table: Table, part: Summary) -> Table:
    """For one of several criteria."""
    title = f"{name(part.criterion)}: {table.title}"
    return replace(table.within({"criterion": part.criterion}), title=title)


def _judges(summary: Summary, compared: JudgeComparison) -> Table:
    members = summary.by_judge
    voices = [*members, summary]
    costs = [compared.usd_per_pair[member.judge] for member in members]
    known = [usd for usd in costs if usd is not None]
    costs.append(sum(known) if known == costs else None)
    columns = {"judge": [*(name(member.judge) for member in members), _MAJORITY]}
    if len({voice.pairs.judged for voice in voices}) > 1:
        columns["pairs"] = [f"{voice.pairs.judged:,}" for voice in voices]
    columns |= {
        "consistency": [*(point(member.consistency) for member in members), MISSING],
        "picks first": [*(point(member.first_position) for member in members), MISSING],
        "longer wins": [*(point(m.length.longer if m.length else None) for m in members), MISSING],
        "accuracy": [point(v.labels.accuracy if v.labels else None) for v in voices],
        "cost of 1,000": [MISSING if usd is None else dollars(1000 * usd) for usd in costs],
    }
    whose = ""
    if len(summary.matchups) == 1:
        (matchup,) = summary.matchups
        columns["win rate"] = [rate(_rate_in(voice, matchup)) for voice in voices]
        whose = f"The win rate is that of {name(matchup.model_a)}. {BRACKETS}"
    votes = "A judge votes for the answer that both its orders name, and the most votes win."
    votes += " A majority leaves fewer ties, so its win rates may lie further from 50%."
    leads = [{"judge": member.judge} for member in members]
    deciding = "accuracy" if summary.labels else "consistency"
    return Table.of("Judges", columns, votes, whose, leads=leads, deciding=deciding)


def _rate_in(voice: Summary, matchup: Matchup) -> Estimate | None:
    sides = matchup.model_a, matchup.model_b
    for own in voice.matchups:
        if (own.model_a, own.model_b) == sides:
            return own.win_rate
        if (own.model_b, own.model_a) == sides and (turned := own.win_rate):
            return turned.complement()
    return None


def _matchups(summary: Summary, rows: int) -> Table:
    shown = leading(summary, rows)
    header = ["model", "against", *(name(member.judge) for member in summary.by_judge), "majority"]
    cells = [
        [
            name(m.model_a),
            name(m.model_b),
            *(point(_rate_in(voice, m)) for voice in (*summary.by_judge, summary)),
        ]
        for m in shown
    ]
    note = rest_note(len(summary.matchups), rows, "matchups")
    leads = list(map(pairs_of, shown))
    return Table("Win rates by judge", header, cells, 2, note, leads, "majority")


def _differences(compared: JudgeComparison, rows: int) -> Table:
    clear = [d for d in compared.differences if d.p < ALPHA]
    if compared.differences and not clear:
        return Table("Differences between judges", (), [("none", "chance can explain every one")])
    shown = clear[:rows]
    columns = {
        "figure": [_FIGURES[d.figure] for d in shown],
        "higher": [name(d.higher) for d in shown],
        "lower": [name(d.lower) for d in shown],
        "points": [f"{100 * d.difference.value:.1f} ({span(d.difference)[:-1]})" for d in shown],
        "chance": [p_value(d.p) for d in shown],
    }
    note = (
        "Only those that chance cannot explain, allowing for the number of judges. Each is from "
        "the pairs on which both judges have that figure, so it may not be the gap between "
        "their own figures."
    )
    more = rest_note(len(clear), rows, "differences")
    title, leads = "Differences between judges", list(map(_behind, shown))
    return Table.of(title, columns, note, more, names=3, leads=leads, deciding="points")


def _behind(difference: Difference) -> Where:
    leads: dict[Figure, Where] = {
        "accuracy": {"judge": difference.lower, "label": "wrong"},
        "consistency": {"judge": difference.lower, "outcome": "split"},
    }
    return leads.get(difference.figure, {"judge": difference.higher, "differs": difference.lower})


def _agreement(compared: JudgeComparison, rows: int) -> Table:
    shown = compared.agreement[:rows]
    columns = {
        "judge": [name(each.judges[0]) for each in shown],
        "and": [name(each.judges[1]) for each in shown],
        "same winner": [rate(each.same) for each in shown],
        "kappa": [f"{each.kappa.value:.2f}" if each.kappa else MISSING for each in shown],
    }
    note = "Orders that disagree count as a tie. A kappa of 0 is chance, and 1 is perfect."
    more = rest_note(len(compared.agreement), rows, "rows")
    title = "Agreement between judges"
    leads = [{"judge": each.judges[0], "differs": each.judges[1]} for each in shown]
    return Table.of(title, columns, note, more, names=2, leads=leads, deciding="same winner")


def criteria_table(summary: Summary, rows: int) -> Table:
    each = max(rows // len(summary.by_criterion), 1)
    shown = [(part, m) for part in summary.by_criterion for m in part.matchups[:each]]
    columns = {
        "criterion": [name(part.criterion) for part, _ in shown],
        "model": [name(m.model_a) for _, m in shown],
        "against": [name(m.model_b) for _, m in shown],
        "win rate": [rate(m.win_rate) for _, m in shown],
        "winner": [name(m.winner) if m.winner else "not clear" for _, m in shown],
        "consistency": [point(part.consistency) for part, _ in shown],
    }
    more = rest_note(sum(len(part.matchups) for part in summary.by_criterion), len(shown), "rows")
    note = "Each criterion is tested by itself, and they are not added up."
    leads = [{**pairs_of(m), "criterion": part.criterion} for part, m in shown]
    notes = note, BRACKETS, more
    return Table.of("Criteria", columns, *notes, names=3, leads=leads, deciding="win rate")
