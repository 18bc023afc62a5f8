"""Reading prompts with their options."""

import pytest
from support import write_rows

from swapjudge.errors import InputError, SettingsError
from swapjudge.jobs.choices.read import read_choices

ROW = {"id": 1, "prompt": "Which?", "options": ["red", "green", "blue"], "label": "green"}


def read(source, **more):
    return list(read_choices([source], note=lambda _: None, **more))


@pytest.mark.parametrize(
    "text",
    [
        'prompt,options,label\nWhich?,"[""red"", ""green"", ""blue""]",green',
        "prompt,choices,answer\nWhich?,\"['red', 'green', 'blue']\",green",
        "Text;Options;Label\nWhich?;red | green | blue; GREEN",
        'prompt,options,label\nWhich?,"red, green, blue",green',
        "prompt,option_2,option_1,option_3,option_4,label\nWhich?,green,red,blue,,green",
        "prompt,Choice A,Choice B,Choice C,expected\nWhich?,red,green,blue,green",
    ],
)
def test_options_as_people_write_them(tmp_path, text):
    (tmp_path / "rows.csv").write_text(text)
    (choice,) = read(tmp_path / "rows.csv")
    assert (choice.prompt, choice.options, choice.label) == ("Which?", ROW["options"], 1)


def test_shared_options_serve_rows_without_their_own():
    rows = read([ROW, {"prompt": "Well?"}, {"prompt": "Well?"}], options=["yes,no"])
    assert [row.options for row in rows] == [ROW["options"], ["yes", "no"], ["yes", "no"]]
    assert len({row.id for row in rows}) == 3
    with pytest.raises(SettingsError, match="--options: there must be 2 to 26"):
        read([ROW], options=["yes"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"id": 1}, "id '1' is repeated from"),
        ({"options": None}, "has no options"),
        ({"options": list(range(27))}, "2 to 26 options, and there are 27"),
        ({"options": ["red", "red"]}, "'red' is repeated"),
        ({"options": ["red", " "]}, "option 2 is empty"),
        ({"options": "['red' 'green']"}, "no list such as"),
        ({"option_1": "red"}, "both in one column and in a column each"),
        ({"label": "pink"}, "none of the options"),
        ({"label": 1}, "might count from 0 or from 1"),
        ({"options": [3, 2, 1], "label": 1}, "that option or an option's place"),
    ],
)
def test_a_bad_row_is_named(tmp_path, change, cause):
    file = write_rows(tmp_path / "rows.jsonl", [ROW, ROW | {"id": 2} | change])
    with pytest.raises(InputError, match=f"rows.jsonl, line 2: .*{cause}"):
        read(file)


def test_a_list_of_something_else_in_a_folder_is_skipped(tmp_path):
    write_rows(tmp_path / "rows.jsonl", [ROW])
    (tmp_path / "teams.json").write_text('["red", "green"]')
    notes = []
    assert len(list(read_choices([tmp_path], note=notes.append))) == 1
    assert any("teams.json: skipped" in note for note in notes)
    (tmp_path / "rows.jsonl").unlink()
    with pytest.raises(InputError, match="no rows with options"):
        read(tmp_path)
