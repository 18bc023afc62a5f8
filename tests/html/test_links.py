"""The tables of panels, people's labels and the other commands lead to their rows."""

import pytest
from diff.nights import night, winning
from html_checks import follow, under
from labels.labelling import by_quality, pairs, saved

import swapjudge
from swapjudge.testing import SimulatedJudge, synthetic_pairs


def test_two_judges_agreement_leads_to_the_pairs_where_they_differ(tab, out):
    picks = {"one": ("AB", "AB", "BA"), "two": ("AB", "AA", "AB")}
    rows = [
        {"id": str(n), "prompt": f"Question {n}?", "judge": judge}
        | {"reply_ab": f"[[{ab}]]", "reply_ba": f"[[{ba}]]"}
        for judge, own in picks.items()
        for n, (ab, ba) in enumerate(own)
    ]
    swapjudge.import_run(rows, out=out, quiet=True)
    tab.open(out / "report.html")
    assert follow(tab, under("Agreement between judges")) == ["1", "2"]
    follow(tab, under("Judges"), "two")
    assert sorted(tab.texts(".tag")) == ["A wins", "A wins", "Flip to first"]


def test_a_criterions_tables_lead_to_that_criterion(tab, run, out):
    rows = [
        row | {"model_a": model, "model_b": "base"}
        for model in ("heron", "finch")
        for row in synthetic_pairs(6, seed=len(model) + ord(model[0]))
    ]
    run(rows, criterion=["correct=Which is right?", "clear=Which is clearer?"])
    tab.open(out / "report.html")
    for table, text in (("clear: Ratings", "heron"), ("Criteria", "clear")):
        assert len(follow(tab, under(table), text)) == 6
        assert set(tab.texts(".badge")) == {"clear"}


def test_peoples_labels_lead_to_their_pairs_and_to_the_disagreements(tab, out, tmp_path):
    swapjudge.run(pairs(40), judge=by_quality, out=out, quiet=True)
    page = swapjudge.label(out, sample=20, out=tmp_path / "label.html")
    labelled = [pair for pair in swapjudge.load(out, labels=saved(page)).pairs() if pair.label]
    tab.open(out / "report.html")
    assert follow(tab, "dt a", "labelled") == sorted(pair.id for pair in labelled)
    wrong = sorted(pair.id for pair in labelled if pair.outcome != pair.label)
    assert follow(tab, "dt a", "judge's kappa") == wrong != []


@pytest.mark.slow
def test_the_other_jobs_figures_lead_to_their_rows(tab, provider, tmp_path):
    provider.judge = SimulatedJudge(bias=0.3)

    def opened(command, *sources):
        out = tmp_path / command.__name__
        result = command(*sources, judge="openai/sim", base_url=provider.url, out=out, quiet=True)
        tab.open(out / "report.html")
        return result.summary

    texts = ["quality=0", "quality=1", "quality=2"]
    rows = [{"prompt": f"Question {n}?", "stratum": "xy"[n % 3 > 0]} for n in range(12)]
    summary = opened(swapjudge.choices, [row | {"options": texts} for row in rows])
    assert len(follow(tab, "dt a", "surviving")) == summary.changed > 0
    assert len(follow(tab, under("Strata"), "x")) == 4
    summary = opened(swapjudge.best_of, [row | {"answers": texts} for row in rows])
    assert len(follow(tab, "dt a", "gave a pair")) == summary.prompts.pair > 0
    assert len(follow(tab, under("Strata"), "y")) == 8
    kind = opened(swapjudge.probe).kinds[-1]
    assert len(follow(tab, under("Which position"), kind.title)) == kind.judged


def test_a_change_in_win_rate_leads_to_the_changed_pairs(tab, tmp_path):
    runs = [night(winning(n, f"v{n}", of=20), tmp_path / f"night {n}") for n in (16, 11)]
    swapjudge.diff(*runs, out=tmp_path / "diff.html")
    tab.open(tmp_path / "diff.html")
    follow(tab, under("Win rates"))
    assert tab.texts(".tag") == ["Worse"] * 5


def test_a_group_leads_to_its_pairs_also_where_a_pair_is_in_several(tab, run, out):
    rows = [
        row | {"tags": ["all", "odd"] if n % 2 else ["all"], "team": "xyz"[n % 3]}
        for n, row in enumerate(synthetic_pairs(30))
    ]
    run(rows)
    for column, group, wanted in (("team", "y", rows[1::3]), ("tags", "odd", rows[1::2])):
        swapjudge.load(out, by=column)
        tab.open(out / "report.html")
        assert follow(tab, under("Win rate of"), group) == sorted(row["id"] for row in wanted)
    assert len(follow(tab, under("Win rate of"), "all")) == 30
