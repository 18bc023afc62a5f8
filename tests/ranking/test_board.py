"""The figures and words of a leaderboard."""

import json

import numpy as np
import pytest
from ranking.field import answers, judge, rows_of, strengths, true_ratings
from scipy.stats import spearmanr
from support import read_rows

import swapjudge
from swapjudge.cli import main


def ratings(summary):
    return {each.model: each.rating.value for each in summary.ratings}


@pytest.mark.slow
def test_it_finds_the_order_and_its_intervals_cover(rank):
    field = strengths(20, 1)
    result = rank(rows_of(field, 250), max_calls=2000)
    summary, truth = result.summary, true_ratings(field)
    assert (result.exit_status, summary.status, summary.cost.calls) == (0, "complete", 2000)
    # Three deviations of one field below the mean in benchmarks/leaderboard.py.
    assert spearmanr([*field.values()], [ratings(summary)[model] for model in field])[0] > 0.94
    gaps = summary.rank.gaps
    covered = [g.lead.low <= truth[g.ahead] - truth[g.behind] <= g.lead.high for g in gaps]
    assert len(gaps) == 190 and np.mean(covered) > 0.85
    assert summary.consistency.low < 0.74 < summary.consistency.high
    assert 40 < summary.outcomes.swapped < 100
    assert summary.position_advantage.low > 0
    late = list(result.pairs())[-900:]
    apart = np.mean([abs(truth[pair.model_a] - truth[pair.model_b]) for pair in late])
    # Random opponents give 1, and eight fields gave 0.44 to 0.67.
    assert apart < 0.75 * np.mean([abs(truth[gap.ahead] - truth[gap.behind]) for gap in gaps])


def test_ratings_and_gaps_are_those_of_an_independent_fit(rank, field):
    api = pytest.importorskip("statsmodels.api")
    result = rank(field, max_calls=400)
    models, rows, y, weight, prompts = sorted(ratings(result.summary)), [], [], [], []
    for pair in result.pairs():
        for one in pair.passes:
            row = [(m == pair.model_a) - (m == pair.model_b) for m in models[1:]]
            rows.append([*row, 1 if one.first == "a" else -1])
            y.append({"a": 1, "b": 0, "tie": 0.5}[one.winner])
            weight.append(1 / len(pair.passes))
            prompts.append(int(pair.id[1:]))
    glm = api.GLM(
        np.array(y), np.array(rows), api.families.Binomial(), var_weights=np.array(weight)
    )
    fit, elo = glm.fit(cov_type="cluster", cov_kwds={"groups": np.array(prompts)}), 400 / np.log(10)
    leads = {gap.ahead: gap.lead for gap in result.summary.rank.gaps if gap.behind == "m0"}
    assert len(leads) >= 4
    for model, lead in leads.items():
        place = models.index(model) - 1
        assert lead.value == pytest.approx(elo * fit.params[place], abs=0.5)
        assert 1 <= (lead.high - lead.value) / (1.96 * elo * fit.bse[place]) < 1.15


@pytest.mark.slow
def test_a_stratum_with_another_leader_is_named(rank, out):
    rows = rows_of({"all-round": 1.0, "b": 0, "c": 0, "poet": -0.8}, 240)
    poems = {row["id"]: row for row in answers("poet", 2.2, 240) if row["stratum"] == "writing"}
    rows = [poems.get(row["id"], row) if row["model"] == "poet" else row for row in rows]
    summary = rank(rows, max_calls=900).summary
    first = {stratum.stratum: stratum.ratings[0].model for stratum in summary.strata}
    assert first == {"code": "all-round", "maths": "all-round", "writing": "poet"}
    assert "in writing, poet is ahead of all-round by" in " ".join(summary.sentences)
    assert "Ratings in writing" in (out / "report.html").read_text("utf-8")


def test_a_model_that_lacks_prompts_takes_part_and_costs_the_others_none(rank):
    rows = rows_of({"a": 0, "b": 0.3, "c": 0.6}, 100) + answers("short", 0.2, 20)
    result = rank(rows, max_calls=220)
    entrants = {each.model: each for each in result.summary.rank.models}
    assert set(ratings(result.summary)) == set(entrants) == {"a", "b", "c", "short"}
    assert entrants["short"].prompts <= 20 < 70 < entrants["a"].prompts
    assert "short (has 20)" in " ".join(result.summary.warnings)


@pytest.mark.parametrize("models", [2, 3])
def test_a_generous_limit_ends_with_every_pair_in_both_orders(rank, asked, models):
    result = rank(rows_of(strengths(models, 3), 15), max_calls=10_000)
    summary, pairs = result.summary, 15 * models * (models - 1) // 2
    assert (result.exit_status, summary.rank.ended_by) == (0, "prompts")
    assert (summary.outcomes.swapped, len(asked), len(set(asked))) == (pairs, 2 * pairs, 2 * pairs)
    assert len(summary.ratings) == models


def test_a_limit_among_the_second_orders_loses_no_pair(rank):
    summary = rank(rows_of(strengths(3, 3), 15), max_calls=70).summary
    assert (summary.pairs.judged, summary.pairs.pending, summary.outcomes.swapped) == (45, 0, 25)


def test_identical_answers_tie_without_a_call_and_only_up_to_the_limit(rank, asked):
    rows = rows_of({"a": 0, "b": 1, "c": 0.5}, 400)
    rows += [row | {"model": "twin"} for row in rows if row["model"] == "a"]
    summary = rank(rows, max_calls=130).summary
    assert all(first != second for first, second in asked)
    played = [each.pairs for each in summary.rank.models]
    assert summary.pairs.identical > 5 and max(played) - min(played) <= 2


def test_models_that_all_answer_alike_get_no_ratings(rank, asked):
    rows = [row | {"answer": "Yes."} for row in rows_of(strengths(4, 0), 30)]
    result = rank(rows, max_calls=100)
    assert (asked, result.summary.ratings, result.summary.pairs.identical) == ([], [], 180)
    assert "identical in every pair" in str(result)
    assert swapjudge.load(result.folder).summary == result.summary


def test_equal_answers_cannot_keep_a_run_going_for_ever(rank, monkeypatch):
    monkeypatch.setattr("swapjudge.jobs.rank.schedule._MANY_PAIRS", 500)
    rows = [row | {"answer": "Yes."} for row in rows_of(strengths(20, 0), 100)]
    assert 500 < rank(rows, max_calls=100).summary.pairs.total < 1000


def test_a_judge_that_always_picks_the_first_ranks_nobody(rank, field):
    async def first(*texts):
        return "first"

    result = rank(field, judge=first, max_calls=200, check=True)
    summary = result.summary
    assert (summary.ratings, summary.rank.gaps, summary.valid) == ([], [], False)
    assert result.exit_status == 4 and "picks a position" in str(result)


def test_an_unbeaten_model_has_a_rank_and_no_number(rank):
    result = rank(rows_of({"a": 0, "b": 0.2, "c": 0.4, "giant": 20}, 100), max_calls=240)
    top = result.summary.ratings[0]
    assert (top.model, top.extreme, top.rank) == ("giant", "unbeaten", 1)
    assert all(gap.ahead != "giant" for gap in result.summary.rank.gaps)
    assert f"{top.rating.value:.0f}" not in str(result)
    assert "giant is" in str(result) and "unbeaten" in str(result)


def test_a_model_whose_pairs_are_mostly_unusable_is_not_rated(rank, field):
    async def balking(prompt, first, second):
        is_lost = "m2 on" in first + second and int(prompt[9:-1]) % 4
        return "no idea" if is_lost else await judge(prompt, first, second)

    summary = rank(field, judge=balking, max_calls=240).summary
    assert set(ratings(summary)) == {"m0", "m1", "m3", "m4", "m5"}
    assert "No rating is given for m2" in " ".join(summary.warnings)


def test_models_on_separate_prompts_are_rated_apart(rank):
    rows = rows_of({"a": 0, "b": 1}, 30)
    rows += [
        r | {"id": f"x{r['id']}", "prompt": f"x{r['id']}"} for r in rows_of({"c": 0, "d": 1}, 30)
    ]
    result = rank(rows, max_calls=60)
    assert {each.group for each in result.summary.ratings} == {1, 2}
    assert [{g.ahead, g.behind} for g in result.summary.rank.gaps] == [{"a", "b"}, {"c", "d"}]
    assert "No leader can be named" in str(result)


def test_the_order_of_the_rows_changes_nothing(rank, tmp_path):
    rows = rows_of(strengths(5, 2), 40)
    one, other = (rank(r, max_calls=90, out=tmp_path / str(r[0]["id"])) for r in (rows, rows[::-1]))
    assert one.summary == other.summary


def test_each_turn_of_a_conversation_is_judged_and_thinking_can_be_left_out(rank, asked):
    async def longer(prompt, first, second):
        return "first" if len(str(first)) > len(str(second)) else "second"

    rows = [
        {"id": n, "model": m, "turns": [f"Q{n}", "And?"], "answer": [f"<think>hm</think>{m}", m]}
        for n in range(4)
        for m in ("a", "bb", "ccc")
    ]
    result = rank(rows, judge=longer, max_calls=100, strip_thinking=True)
    assert {pair.id for pair in result.pairs()} == {f"{n}:{t}" for n in range(4) for t in (1, 2)}
    assert result.summary.prompts == 4 and asked and "think" not in str(asked)


def test_the_terminal_and_the_page_lead_with_the_ratings(rank, field, out, capsys):
    summary = rank(field, max_calls=100).summary
    assert main(["report", str(out)]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("Ratings\n") and "possible ranks" in printed
    assert "Next:" in printed and "--max-calls 200" in summary.sentences[-1]
    page = (out / "report.html").read_text("utf-8")
    assert page.index("<h2>Ratings</h2>") < page.index("<h2>Judge</h2>") < page.index('id="pairs"')
    assert page.count('class="dot"') >= len(summary.ratings)


def test_export_and_pairs_hold_what_was_judged_and_diff_refuses(rank, field, out, tmp_path):
    result = rank(field, max_calls=100)
    pairs, judged = list(result.pairs()), result.summary.pairs.judged
    assert sum(len(pair.passes) for pair in pairs) == 100
    assert len(pairs) == len(read_rows(out / "results.jsonl")) == judged
    written = {
        form: swapjudge.export(out, format=form, out=tmp_path / form, quiet=True)
        for form in ("csv", "battles", "dpo")
    }
    agreed = result.summary.outcomes.a + result.summary.outcomes.b
    assert written == {"csv": judged, "battles": judged, "dpo": agreed}
    assert json.loads((out / "run.json").read_bytes())["format"] == 2
    with pytest.raises(swapjudge.SettingsError, match="is a leaderboard"):
        swapjudge.diff(out, out)


@pytest.mark.parametrize(
    ("rows", "settings", "cause"),
    [
        (rows_of({"a": 0, "b": 0}, 3), {"max_calls": None}, "--budget USD or --max-calls N"),
        (rows_of({"a": 0, "b": 0}, 3), {"style_control": True}, "does not apply"),
        (answers("a", 0, 3), {}, "one model only"),
        ([{"prompt": "p", "answer_a": "a", "answer_b": "b"}], {}, "makes its own pairs"),
        (
            [*rows_of({"a": 0, "b": 0}, 3), answers("c", 0, 1)[0] | {"id": "other"}],
            {},
            "'c'.* answers no prompt that another.*--column id=",
        ),
        (rows_of(strengths(1001, 0), 1), {}, "at most 1,000"),
    ],
)
def test_what_cannot_be_ranked_is_refused_before_any_call(rank, asked, out, rows, settings, cause):
    with pytest.raises(swapjudge.SwapjudgeError, match=cause):
        rank(rows, **{"max_calls": 10} | settings)
    assert not asked and not out.exists()


def test_a_budget_alone_cannot_end_the_calls_of_a_free_judge(paid, field, provider):
    with pytest.raises(swapjudge.SettingsError, match="costs nothing"):
        swapjudge.rank(field, budget=1, **paid | {"price": (0, 0)})
    assert not provider.stats.requests
