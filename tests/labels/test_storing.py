from concurrent.futures import ThreadPoolExecutor

import pytest
from labels.labelling import (
    better,
    by_quality,
    labels_of,
    number,
    pairs,
    questions,
    rightly,
    saved,
    warned,
    wrongly,
)
from support import read_rows

import swapjudge
from swapjudge.cli import main
from swapjudge.errors import InputError, SettingsError


def test_labels_stay_through_later_runs_a_new_order_and_a_turned_baseline(judge, page, out):
    rows = pairs(60)
    judge(rows)
    first = page(20)
    wanted = {f"pair-{n}": better(rows[n]) for n in questions(first)}
    file = saved(first)

    judge(rows[::-1], baseline="heron-2")
    turned = {name: "ab"[side == "a"] for name, side in wanted.items()}
    assert labels_of(swapjudge.load(out, labels=file)) == turned

    result = judge(rows)
    assert labels_of(result) == wanted
    assert sum(bool(line["label"]) for line in read_rows(out / "results.jsonl")) == 20
    assert not any(line["label"] for line in read_rows(out / "inputs/pairs.jsonl"))
    said = " ".join(result.summary.sentences)
    assert "Corrected by the labels, the win rate of heron-2" in said
    assert "input's own" not in said
    assert "Labels from people" in (out / "report.html").read_text("utf-8")


def test_a_file_counts_once_and_the_newer_wins_in_any_order(judge, page, out):
    rows = pairs(20)
    judge(rows)
    old = saved(page(), choose=wrongly)
    new = saved(page(), "Person  1", lambda p: "skip" if number(p["prompt"]) < 2 else rightly(p), 2)
    swapjudge.load(out, labels=[old, old])
    before = (out / "labels/stored.jsonl").read_bytes()
    swapjudge.load(out, labels=old)
    assert (out / "labels/stored.jsonl").read_bytes() == before

    for files in ([new], [old], [new, old]):
        result = swapjudge.load(out, labels=files)
        assert labels_of(result) == {row["id"]: better(row) for row in rows[2:]}
        ((name, labelled, skipped, *_),) = (dict(p).values() for p in result.summary.people.persons)
        assert (name, labelled, skipped) == ("person 1", 18, 2)


@pytest.mark.parametrize("field", ["prompt", "answer_a", "answer_b", "reference"])
def test_a_label_lapses_with_its_text_and_comes_back_with_it(judge, page, out, field):
    rows = pairs(12)
    judge(rows)
    swapjudge.load(out, labels=saved(page()))
    result = judge([rows[0] | {field: rows[0].get(field, "") + " Really."}, *rows[1:]])
    assert set(labels_of(result)) == {row["id"] for row in rows[1:]}
    assert "1 label, whose texts have changed" in result._repr_markdown_()
    people = judge(rows).summary.people
    assert (people.labelled, people.lapsed) == (12, 0)


def test_a_label_is_for_the_columns_that_were_shown(run, page, out, tmp_path):
    rows = [pairs(1)[0] | {"id": n, "context": f"Passage {n}"} for n in range(3)]
    run(rows, show="context")
    file = saved(page(), choose=lambda pair: rightly(pair) if number(pair["shown"]) else None)
    assert set(labels_of(swapjudge.load(out, labels=file))) == {"1", "2"}
    rows[1]["context"] = "Another passage"
    assert set(labels_of(run(rows, show="context"))) == {"2"}

    run(rows, out=tmp_path / "bare")
    bare = saved(page(name="bare.html", folder=tmp_path / "bare"), "person 2")
    assert len(labels_of(swapjudge.load(out, labels=bare))) == 3


@pytest.mark.parametrize("change", ["answers", "rows"])
def test_a_changed_input_is_no_longer_sampled_fairly_and_the_advice_mends_it(
    judge, page, out, change
):
    rows = pairs(160)
    judge(rows if change == "answers" else rows[:80])
    swapjudge.load(out, labels=saved(page(40)))
    if change == "answers":
        rows[80:] = [row | {"answer_a": row["answer_a"] + " Now."} for row in rows[80:]]
    result = judge(rows)
    needed = result.summary.people.sample_needed
    assert warned(result, f"--sample {needed}`")
    assert "if the labelled pairs are a fair sample" in str(result)

    result = swapjudge.load(out, labels=saved(page(needed), day=2))
    assert result.summary.people.fair
    assert 0.3 < sum(number(name) >= 80 for name in labels_of(result)) / needed < 0.7


def test_stored_labels_overrule_the_inputs_and_leave_it_as_it_was(judge, page, out):
    rows = [row | {"label": "tie"} for row in pairs(30)]
    rows[29:] = pairs(31)[30:]
    judge(rows)
    file = saved(page(), choose=lambda pair: rightly(pair) if number(pair["prompt"]) < 12 else None)
    swapjudge.load(out, labels=file)
    result = judge(rows)
    assert list(labels_of(result).values()) == [*map(better, rows[:12]), *["tie"] * 17]
    people = result.summary.people
    assert (people.labelled, people.overruled, people.from_input) == (12, 12, 17)
    assert warned(result, "The labels of 17 pairs come from the input")
    (out / "labels/stored.jsonl").unlink()
    assert set(labels_of(swapjudge.load(out)).values()) == {"tie"}


def test_labels_are_stored_while_a_run_holds_the_folder(judge, page, out):
    rows = pairs(21)
    files, seen = [], []

    def storing(prompt, first, second):
        if number(prompt) == 20 and files:
            seen.append(swapjudge.load(out, labels=files.pop()).summary)
        return by_quality(prompt, first, second)

    judge(rows[:20], judge=storing)
    files.append(saved(page()))
    assert warned(judge(rows, judge=storing), "Labels were stored while this command ran")
    assert [(summary.status, summary.people.labelled) for summary in seen] == [("running", 20)]
    assert swapjudge.load(out).summary.labels.labelled == 20


def test_no_label_is_lost_when_several_store_at_once(judge, page, out):
    judge(pairs(10))
    files = [saved(page(), f"person {n}") for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda file: swapjudge.load(out, labels=file), files))
    assert len(swapjudge.load(out).summary.people.persons) == 6


def test_a_bad_file_is_named_and_nothing_is_stored(judge, page, out, tmp_path):
    judge(pairs(30)[20:], out=tmp_path / "other")
    foreign = saved(page(name="foreign.html", folder=tmp_path / "other"))
    judge(pairs(10))
    good, cut = saved(page()), tmp_path / "cut.json"
    cut.write_bytes(good.read_bytes()[:-20])
    causes = {
        foreign: "none of its labels is for a pair of this run",
        cut: "is not as the page saved it",
        saved(page(), "person 2", lambda pair: "left"): "is not as the page saved it",
        saved(page(), "person 3", lambda pair: None): "holds no label",
        page(): "is a page",
        tmp_path / "absent.json": "cannot be read",
    }
    with pytest.raises(InputError) as caught:
        swapjudge.load(out, labels=[good, *causes])
    for path, cause in causes.items():
        assert f"{path}: {cause}" in str(caught.value)
    assert not (out / "labels").exists()


def test_a_damaged_store_is_named_and_not_overwritten(judge, page, out):
    judge(pairs(10))
    file, store = saved(page()), out / "labels/stored.jsonl"
    swapjudge.load(out, labels=file)
    store.write_bytes(damaged := store.read_bytes()[:-9])
    with pytest.raises(SettingsError, match=r"stored\.jsonl, line 10, is damaged"):
        swapjudge.load(out, labels=file)
    assert store.read_bytes() == damaged
    store.write_bytes(damaged.rpartition(b"\n")[0])
    assert swapjudge.load(out, labels=file).summary.people.labelled == 10


def test_an_import_of_several_judges_takes_labels_and_keeps_them(page, out):
    rows = pairs(30)
    votes = [
        row | {"judge": judge, "winner_ab": side, "winner_ba": side}
        for row in rows
        for judge, side in {"right": better(row), "partial": "a"}.items()
    ]
    swapjudge.import_run(votes, out=out, quiet=True)
    swapjudge.load(out, labels=saved(drawn := page(20)))
    share = sum(better(rows[n]) == "a" for n in questions(drawn)) / 20
    summary = swapjudge.import_run(votes, out=out, quiet=True).summary
    found = {one.judge: one.labels.accuracy.value for one in summary.by_judge}
    assert found == {"right": 1, "partial": pytest.approx(share)}
    assert summary.people.fair


def test_every_file_after_the_flag_is_stored(judge, page, out):
    judge(pairs(20))
    drawn = page(20)
    files = [str(saved(drawn, f"person {n}")) for n in (1, 2, 3)]
    assert main(["report", str(out), "--labels", *files]) == 0
    assert len(swapjudge.load(out).summary.people.persons) == 3


def test_another_run_takes_the_labels_from_the_folder(judge, page, out, tmp_path):
    rows, other, sheet = pairs(30), tmp_path / "other", tmp_path / "sheet.csv"
    judge(rows)
    sheet.write_text("id,label\npair-0,tie\npair-1,tie\n")
    wanted = labels_of(swapjudge.load(out, labels=[saved(page(12)), sheet]))
    rows[0]["answer_a"] += " Changed."
    judge(rows, out=other)
    del wanted["pair-0"]
    for _ in range(2):
        assert labels_of(swapjudge.load(other, labels=out)) == wanted
    assert read_rows(other / "labels/stored.jsonl") == read_rows(out / "labels/stored.jsonl")


def test_accuracy_says_how_many_labels_are_ties_only_because_people_differ(judge, page, out):
    judge(pairs(20))
    drawn = page(20)

    def other(pair):
        return wrongly(pair) if number(pair["prompt"]) < 7 else rightly(pair)

    files = [saved(drawn), saved(drawn, "person 2", other)]
    said = " ".join(swapjudge.load(out, labels=files).summary.sentences)
    assert "People are split on 7 of them" in said
    said = " ".join(swapjudge.load(out, labels=saved(drawn, "person 3")).summary.sentences)
    assert "split" not in said


def test_one_person_in_two_spellings_cannot_give_two_labels_in_a_sheet(judge, out, tmp_path):
    judge(pairs(3))
    (sheet := tmp_path / "sheet.csv").write_text("id,label,person\npair-1,a,QA\npair-1,b,qa\n")
    with pytest.raises(InputError, match="another label on line 2"):
        swapjudge.load(out, labels=sheet)
