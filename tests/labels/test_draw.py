from collections import Counter

import pytest
from labels.labelling import data_of, pairs, quality, questions, saved

import swapjudge
from swapjudge.errors import SettingsError


def test_the_page_depends_on_no_order_side_name_or_verdict(judge, page, tmp_path):
    rows = [row | {"id": f"heron-2/{row['id']}", "label": "a"} for row in pairs(90)]
    judge(rows)
    source = page().read_text("utf-8")
    assert not [word for word in ("heron", "finch", "pair-", "maths") if word in source]

    def contrary(prompt, first, second):
        return "second"

    other = tmp_path / "other"
    renamed = [row | {"id": n, "label": "b"} for n, row in enumerate(reversed(rows))]
    result = judge(renamed, out=other, judge=contrary, baseline="heron-2")
    assert result.summary.matchups[0].model_a == "finch-1"
    assert page(folder=other).read_text("utf-8") == source


def test_sides_and_places_give_no_model_away(judge, page):
    rows = pairs(120, win_rate=1)
    judge([row | {"model_a": f"model-{n % 2}"} for n, row in enumerate(rows)])
    shown = data_of(page(120))["pairs"]
    qualities = [[quality(answer["turns"]) for answer in pair["answers"]] for pair in shown]
    assert 45 <= sum(left > right for left, right in qualities) <= 75
    models = [n % 2 for n in questions(page(120))]
    assert 45 <= sum(map(int.__ne__, models, models[1:])) <= 75


def test_a_draw_is_stratified_and_a_larger_extends_it(judge, page):
    rows = pairs(240, strata=["code", "code", "code", "maths"])
    rows = [row | {"model_a": "big" if n < 160 else "small"} for n, row in enumerate(rows)]
    judge(rows)
    drawn = questions(page(60))
    cells = Counter((rows[n]["model_a"], rows[n]["stratum"]) for n in drawn)
    wanted = {("big", "code"): 30, ("big", "maths"): 10, ("small", "code"): 15}
    assert cells == wanted | {("small", "maths"): 5}
    assert set(questions(page(7))) < set(drawn) < set(questions(page(61)))


def test_only_judged_and_differing_pairs_are_drawn_and_the_same_texts_once(judge, page, out):
    rows = pairs(40)
    rows[1]["answer_b"] = rows[1]["answer_a"]
    judged = {pair.id for pair in judge(rows, limit=30).pairs() if pair.outcome != "identical"}
    assert {f"pair-{n}" for n in questions(page(1000))} == judged

    judge([*rows, rows[2] | {"id": "again"}])
    assert sorted(questions(page(1000))) == [0, *range(2, 40)]
    assert swapjudge.load(out, labels=saved(page(1000))).summary.labels.labelled == 40


def test_a_second_draw_keeps_the_labelled_pairs_as_the_run_grows(judge, page, out, capsys):
    rows = pairs(200)
    judge(rows, sample=40)
    first = page(20, "first.html")
    swapjudge.load(out, labels=saved(first))
    assert judge(rows).summary.people.fair

    second = page(30, "second.html")
    assert "Labels are stored for 20 of them" in capsys.readouterr().err
    assert set(questions(second)[10:]) == set(questions(first))
    assert [pair["done_by"] for pair in data_of(second)["pairs"]] == [[]] * 10 + [["person 1"]] * 20
    people = swapjudge.load(out, labels=saved(second, day=2)).summary.people
    assert (people.labelled, len(people.persons), people.fair) == (30, 1, True)


def test_the_advised_size_gives_every_matchup_a_corrected_win_rate(judge, page, out, capsys):
    judge([row | {"model_a": f"model-{n % 4}"} for n, row in enumerate(pairs(120))])
    result = swapjudge.load(out, labels=saved(page(20)))
    assert "--sample 40 " in capsys.readouterr().err
    assert "no corrected win rate in 4 of 4 matchups" in " ".join(result.summary.warnings)
    result = swapjudge.load(out, labels=saved(page(40)))
    assert all(matchup.label_corrected for matchup in result.summary.matchups)
    assert "Win rates corrected by the labels" in result._repr_markdown_()


def test_an_answer_that_names_its_model_is_pointed_out(judge, page, capsys):
    rows = pairs(12)
    rows[3]["answer_a"] += " I am Heron-2"
    judge(rows)
    page()
    assert "The texts of 1 pair name heron-2" in capsys.readouterr().err


def test_what_cannot_be_labelled_is_refused(judge, run, page, out, tmp_path):
    votes = [{"id": n, "model_a": "x", "model_b": "y", "winner": "a"} for n in range(5)]
    swapjudge.import_run(votes, out=tmp_path / "votes")
    with pytest.raises(SettingsError, match="without its prompts or answers"):
        page(folder=tmp_path / "votes")
    judge([row | {"answer_b": row["answer_a"]} for row in pairs(3)])
    with pytest.raises(SettingsError, match="has no judged pair"):
        page()
    judge(pairs(3))
    with pytest.raises(SettingsError, match="is the run's report"):
        swapjudge.label(out, out=out / "report.html")

    file, two = saved(page()), tmp_path / "two"
    run(pairs(3), out=two, criterion={"tone": "The kinder.", "facts": "The more correct."})
    for command in (lambda: page(folder=two), lambda: swapjudge.load(two, labels=file)):
        with pytest.raises(SettingsError, match="judges by 2 criteria"):
            command()
