import csv

import openpyxl
import pytest
from labels.labelling import labels_of, pairs, warned

import swapjudge
from swapjudge.errors import InputError


@pytest.fixture
def give(out, tmp_path):
    def give(text, name="sheet.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return swapjudge.load(out, labels=tmp_path / name)

    return give


def test_a_sheet_as_people_save_it(judge, give, capsys):
    judge(pairs(12))
    result = give(
        "\ufeffChecked on Monday\n\nPair ID;Label;Note\npair-0;A;\npair-1; b ;hard\n;;\n"
        "pair-2;Tie;\npair-3;Finch-1;\npair-4;;\npair-5;skip;\npair-0;heron-2;twice\n"
    )
    assert labels_of(result) == {"pair-0": "a", "pair-1": "b", "pair-2": "tie", "pair-3": "b"}
    assert "a is read as 'heron-2' and b as 'finch-1'" in capsys.readouterr().err
    assert (result.summary.people.skipped, result.summary.people.fair) == (1, False)
    assert warned(result, "picked by hand may be no fair sample")


def test_a_workbook_labels_an_import_without_texts(out, tmp_path):
    votes = [{"id": n, "model_a": "x", "model_b": "y", "winner": "a"} for n in range(4)]
    swapjudge.import_run(votes, out=out)
    book = openpyxl.Workbook()
    for row in [("id", "label", "annotator"), (0, "y", "p1"), (0, "b", "p2"), (2.0, "a", "p1")]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    result = swapjudge.load(out, labels=tmp_path / "book.xlsx")
    assert labels_of(result) == {"0": "b", "2": "a"}
    assert [(p.name, p.labelled) for p in result.summary.people.persons] == [("p1", 2), ("p2", 1)]


def test_models_tell_pairs_of_one_id_apart_and_say_what_a_means(judge, give):
    rows = pairs(3)
    judge(rows + [r | {"model_a": "wren-3", "answer_a": r["answer_a"] + " So."} for r in rows])
    with pytest.raises(InputError, match="line 2: 2 pairs have the id 'pair-0'"):
        give("id,label\npair-0,a\n")
    result = give("id,model_a,model_b,label\npair-0,wren-3,,a\npair-1,finch-1,heron-2,a\n")
    found = {(pair.id, pair.model_a, pair.label) for pair in result.pairs() if pair.label}
    assert found == {("pair-0", "wren-3", "a"), ("pair-1", "heron-2", "b")}


def test_every_fault_is_named_with_its_line_and_nothing_is_stored(judge, give, out):
    judge(pairs(5))
    with pytest.raises(InputError) as caught:
        give("id,label,model\npair-0,a,\npair-9,a,\npair-1,1,\npair-0,b,\n,a,\npair-2,a,wren\n")
    causes = [
        "line 3: the run has no pair with the id 'pair-9'",
        "line 4: the label '1' does not say which answer won",
        "line 5: id 'pair-0' has another label on line 2",
        "line 6: has a label but no id",
        "line 7: id 'pair-2' has no pair of 'wren'",
    ]
    assert all(f"sheet.csv, {cause}" in str(caught.value) for cause in causes)
    with pytest.raises(InputError, match="needs the columns id and label, and this has 'id', 'x'"):
        give("id,x\npair-0,a\n")
    with pytest.raises(InputError, match="the judge's own verdict"):
        give("id,outcome,winner\npair-0,a,a\n")
    assert not (out / "labels").exists()


def test_a_sheet_counts_once_and_does_not_revive_a_lapsed_label(judge, give):
    rows, text = pairs(5), "id,label\npair-0,a\npair-1,b\n"
    judge(rows)
    give(text)
    assert len(give(text, "sheet (1).csv").summary.people.persons) == 1
    judge([rows[0] | {"answer_a": "Other, quality=0.5"}, *rows[1:]])
    result = give(text)
    assert (labels_of(result), result.summary.people.lapsed) == ({"pair-1": "b"}, 1)
    assert labels_of(give("id,label\npair-1,tie\n")) == {"pair-1": "tie"}


def test_the_old_rows_of_a_longer_sheet_keep_their_texts_and_sides(judge, give, capsys):
    rows, text = pairs(5), "id,label\npair-0,a\npair-1,b\n"
    judge(rows)
    give(text)
    judge([rows[0] | {"answer_a": "Other, quality=0.5"}, *rows[1:]], baseline="heron-2")
    result = give(text.replace(",a\n", ",A\n") + "pair-2,tie\n")
    assert labels_of(result) == {"pair-1": "a", "pair-2": "tie"}
    assert "1 new, 1 left out, since their texts have changed" in capsys.readouterr().err
    assert labels_of(give("id,label,person\npair-0,a,later\n"))["pair-0"] == "a"


def test_two_sheets_of_one_name_are_not_taken_for_one_person(judge, out, tmp_path):
    judge(pairs(3))
    files = [tmp_path / side / "labels.csv" for side in "ab"]
    for file in files:
        file.parent.mkdir()
        file.write_text(f"id,label\npair-0,{file.parent.name}\n")
    with pytest.raises(InputError, match="has the same name as"):
        swapjudge.load(out, labels=files)


def test_a_filled_in_export_also_labels_pairs_outside_a_sample(judge, out, tmp_path):
    rows, file = pairs(12), tmp_path / "export.csv"
    judge(rows)
    swapjudge.export(out, out=file)
    with file.open(encoding="utf-8-sig", newline="") as lines:
        filled = [row | {"label": "b", "person": "person 1"} for row in csv.DictReader(lines)]
    with file.open("w", encoding="utf-8", newline="") as lines:
        writer = csv.DictWriter(lines, filled[0])
        writer.writeheader()
        writer.writerows(filled)
    judge(rows, sample=5)
    result = swapjudge.load(out, labels=file)
    assert "7 labels, whose texts have changed or whose pair is outside" in result._repr_markdown_()
    people = judge(rows).summary.people
    assert (people.labelled, people.fair, people.persons[0].name) == (12, True, "person 1")
