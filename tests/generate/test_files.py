"""The question files that go in, and the commands that take the answers."""

import openpyxl
import pytest
from generate.models import PROMPTS, TWO_TURNS, long_for, said
from support import read_rows, write_rows

import swapjudge
from swapjudge import InputError
from swapjudge.inputs.layouts import NAMES
from swapjudge.jobs.best_of.rows import NAMES as SAMPLE_NAMES


def user(text):
    return {"role": "user", "content": text}


@pytest.fixture
def judging(provider, tmp_path):
    usual = {"judge": "openai/sim", "base_url": provider.url, "quiet": True}
    return usual | {"out": tmp_path / "judged"}


@pytest.fixture
def two_models(generate, tmp_path):
    def two_models(rows, **settings):
        folders = [tmp_path / "answers" / name for name in ("old", "new")]
        for folder in folders:
            generate(rows, model=f"openai/{folder.name}", out=folder, **settings)
        return folders

    return two_models


@pytest.mark.parametrize(
    ("row", "sent"),
    [
        ({"instruction": "Add.", "input": "2, 2", "output": "4"}, [("user", "Add.\n\n2, 2")]),
        ({"question_id": 1, "turns": [{"content": "Add."}]}, [("user", "Add.")]),
        ({"question_id": 1, "text": "Add."}, [("user", "Add.")]),
        (
            {"System Prompt": "Be brief.", "Query": "Add."},
            [("system", "Be brief."), ("user", "Add.")],
        ),
        (
            {"messages": [user("Hi."), {"role": "assistant", "content": "Yes?"}, user("Add.")]},
            [("user", "Hi."), ("assistant", "Yes?"), ("user", "Add.")],
        ),
        (
            {"conversations": [{"from": "human", "value": "Add."}, {"from": "gpt", "value": "4"}]},
            [("user", "Add.")],
        ),
        (
            {
                "messages": [
                    {"role": "system", "content": "Be brief."},
                    {"role": "developer", "content": "In French."},
                    user("Add."),
                ]
            },
            [("system", "Be brief.\n\nIn French."), ("user", "Add.")],
        ),
        (
            {"custom_id": "x", "body": {"model": "m", "messages": [user("Add.")]}},
            [("user", "Add.")],
        ),
    ],
)
def test_each_layout_is_sent_as_its_messages(generate, provider, row, sent):
    generate([row])
    assert list(map(said, provider.requests)) == [sent]


def test_files_as_people_save_them(generate, written, tmp_path):
    (table := tmp_path / "a.csv").write_text("My prompts\n\nID;Question;Topic\n1;Add.;sums\n;;\n")
    book = openpyxl.Workbook()
    for row in (["ID", "Prompt", "Topic"], [2, "Count.", "numbers"]):
        book.active.append(row)
    book.save(tmp_path / "b.xlsx")
    generate(table, tmp_path / "b.xlsx")
    found = [(name, row["prompt"], row["stratum"]) for name, row in written().items()]
    assert found == [("1", "Add.", "sums"), ("2", "Count.", "numbers")]


@pytest.mark.parametrize("above", ["prompt", "Question", "My list\n\nPrompt", "sep=;\nprompt"])
def test_a_list_of_one_column_loses_no_prompt_to_a_comma(generate, written, tmp_path, above):
    lines = 'Name a fish.\nAdd 1, 2; then 3 | 4.\n\n"Say ""hi"",\ntwice."\nName a bird, please.\n'
    (file := tmp_path / "prompts.txt").write_text(f"{above}\n{lines}")
    generate(file)
    asked = ["Name a fish.", "Add 1, 2; then 3 | 4.", 'Say "hi",\ntwice.', "Name a bird, please."]
    assert [row["prompt"] for row in written().values()] == asked


def test_a_sheet_of_one_column_may_have_a_title(generate, written, tmp_path):
    book = openpyxl.Workbook()
    for text in ("My list", "Task", "Count."):
        book.active.append([text])
    book.save(tmp_path / "a.xlsx")
    generate(tmp_path / "a.xlsx", column="prompt=task")
    assert [row["prompt"] for row in written().values()] == ["Count."]


def test_a_list_without_a_header_is_told_to_get_one(generate, tmp_path):
    (file := tmp_path / "prompts.txt").write_text("Name a fish.\nName a bird.\n")
    with pytest.raises(InputError, match="add a first line with the word prompt"):
        generate(file)


@pytest.mark.parametrize(
    ("rows", "told"),
    [
        ([{"task": "Add."}], "line 1: no prompt was found.*--column prompt=YOURS"),
        ([{"prompt": "Add."}, {"prompt": " "}], "line 2: the prompt is empty"),
        ([{"id": 1, "prompt": "a"}, {"id": 1, "prompt": "b"}], "line 2: id '1' has a different"),
        ([{"turns": ["Add.", ""]}], "line 1: has a later turn that is empty"),
        ([{"messages": [{"role": "system", "content": "Hi."}]}], "no message of the user"),
        ([{"messages": [user("Add."), {"role": "tool", "content": "4"}]}], "the role 'tool'"),
        ([{"id": "a", "prompt": "a"}, {"id": "a#2", "prompt": "b"}], "needs the id 'a#2'"),
    ],
)
def test_bad_input_is_refused_before_any_call(generate, provider, tmp_path, out, rows, told):
    with pytest.raises(InputError, match=told):
        generate(write_rows(tmp_path / "prompts.jsonl", rows), samples=2)
    assert (provider.stats.requests, out.exists()) == (0, False)


def test_a_repeated_prompt_without_an_id_is_answered_once(generate, written):
    generate([{"prompt": "Add."}, {"prompt": "Count."}, {"prompt": "Add."}])
    assert [row["prompt"] for row in written().values()] == ["Add.", "Count."]


def test_ids_strata_references_and_columns_reach_the_judged_run(two_models, judging, provider):
    rows = [row | {"ground_truth": "Quite so.", "level": row["id"] % 3} for row in PROMPTS]
    result = swapjudge.run(*two_models(rows), baseline="old", **judging)
    pair = next(row for row in read_rows(result.folder / "results.jsonl") if row["id"] == "5")
    names = ("model_a", "model_b", "stratum", "level")
    assert [pair[name] for name in names] == ["new", "old", "s1", 2]
    assert "Quite so." in provider.requests[-1].text
    assert result.summary.pairs.judged == 8


def test_no_column_of_the_questions_passes_for_the_models_answer(
    two_models, judging, provider, written
):
    names = ("answer", "Output", "prediction", "choices", "chosen", "rejected", "Model", "answer_1")
    rows = [row | dict.fromkeys((*names, "samples", "cut_off"), "stale") for row in PROMPTS[:2]]
    old, new = two_models(rows, samples=2)
    assert written(old)["0"]["input_Output"] == "stale"
    assert swapjudge.run(old, new, **judging).summary.pairs.judged == 4
    assert swapjudge.best_of(old, **judging | {"out": old.parent / "b"}).summary.prompts.judged == 2
    assert not any("stale" in request.text for request in provider.requests)


def test_every_column_that_a_reader_knows_is_harmless(two_models, judging, provider):
    asking = {"id", "prompt_id", "prompt", "input", "messages", "turns", "system", "reference"}
    known = {*NAMES.keys() - asking, "g1_winner", "preference", "games", "reply_ab", "reply_ba"}
    known |= {alias for field in known & NAMES.keys() for alias in NAMES[field]}
    known |= {"answers", *SAMPLE_NAMES["answers"], *SAMPLE_NAMES["answer"]}
    known -= {"stratum", *NAMES["stratum"]}
    rows = [row | dict.fromkeys(sorted(known), "stale") for row in PROMPTS[:2]]
    old, new = two_models(rows, samples=2)
    assert swapjudge.run(old, new, **judging).summary.pairs.judged == 4
    assert swapjudge.best_of(old, **judging | {"out": old.parent / "b"}).summary.prompts.judged == 2
    assert not any("stale" in request.text for request in provider.requests)


@pytest.mark.parametrize(
    "row",
    [
        {"prompt": "Add.", "winner_model_a": 1, "winner_model_b": 0, "winner_tie": 0},
        {
            "info": {"title": "Sums", "post": "Two and two."},
            "summaries": [{"text": "stale"}, {"text": "stale too"}],
            "choice": 0,
        },
    ],
)
def test_answers_to_a_public_sets_prompts_are_not_taken_for_that_set(two_models, judging, row):
    summary = swapjudge.run(*two_models([row]), **judging).summary
    assert (summary.models, summary.pairs.judged) == ({"old", "new"}, 1)


def test_answers_that_every_model_lacks_are_pointed_out(two_models, judging, capsys):
    old, new = two_models(PROMPTS, limit=6)
    swapjudge.run(old, new / "answers.jsonl", **judging | {"quiet": False})
    assert capsys.readouterr().err.count("answers.jsonl lacks 2 of the 8 answers") == 2


def test_best_of_tells_of_missing_answers(generate, judging):
    swapjudge.best_of(generate(PROMPTS, samples=2, limit=6).folder, **judging)
    assert "lacks 4 answers" in " ".join(swapjudge.load(judging["out"]).summary.warnings)


@pytest.mark.parametrize(
    ("job", "settings"), [("run", {}), ("screen", {"baseline": "old"}), ("rank", {"max_calls": 20})]
)
def test_a_later_report_tells_of_missing_answers(two_models, judging, job, settings):
    getattr(swapjudge, job)(*two_models(PROMPTS, limit=6), **judging, **settings)
    told = "lacks 4 answers that `generate` was to write (2 of 'new', 2 of 'old')"
    assert told in " ".join(swapjudge.load(judging["out"]).summary.warnings)


def test_the_warnings_on_missing_answers_go_when_they_have_come(generate, judging, tmp_path):
    old, new = (tmp_path / name for name in ("old", "new"))
    generate(PROMPTS, name="old", out=old)
    generate(PROMPTS, name="new", out=new, limit=5)
    swapjudge.run(old, new, skip_unmatched=True, **judging)
    lacking, skipped = swapjudge.load(judging["out"]).summary.warnings[:2]
    assert "lacks 3 answers" in lacking
    assert "left out 3 of 8 prompts, as answers are missing (3 of 'new')" in skipped
    generate(PROMPTS, out=new)
    summary = swapjudge.run(old, new, skip_unmatched=True, **judging).summary
    assert [warning for warning in summary.warnings if "missing" in warning] == []


def test_the_strata_keep_the_name_that_the_prompts_gave_them(two_models, judging):
    swapjudge.run(*two_models(PROMPTS), **judging)
    for column in ("category", "stratum"):
        groups = swapjudge.load(judging["out"], by=column).summary.by_group.groups
        assert {group.group: group.total for group in groups} == {"s0": 4, "s1": 4}
    with pytest.raises(swapjudge.SettingsError, match="no such column"):
        swapjudge.load(judging["out"], by="topic")


def test_a_data_frame_has_the_texts_and_the_inputs_columns(generate, provider):
    provider.script = lambda request: "<think>Hm.</think>Yes." if "0" in request.text else ""
    frame = generate([row | {"status": "new"} for row in PROMPTS[:2]]).to_pandas()
    answered, empty = frame.to_dict("records")
    texts = {"prompt": "Question 0?", "answer": "Yes.", "reasoning": "Hm.", "input_status": "new"}
    assert answered.items() >= (texts | {"id": "0", "model": "sim", "status": "answered"}).items()
    assert (empty["status"], frame.answer.isna().tolist()) == ("empty", [False, True])


def test_a_run_that_was_stopped_does_not_advise_judging(generate, provider):
    provider.script = lambda request: "A word. " * 50
    stopped = generate(PROMPTS, budget=0.001, max_tokens=100, concurrency=1).summary
    assert 0 < stopped.answers.written < 8 == stopped.answers.written + stopped.answers.pending
    assert "swapjudge run" not in " ".join(stopped.sentences)
    assert "swapjudge run" in generate(PROMPTS, budget=1, max_tokens=100).summary.sentences[-1]


def test_the_judge_sees_a_rows_system_prompt_and_each_sides_own_turns(
    two_models, judging, provider
):
    folders = two_models([row | {"system": "In French."} for row in TWO_TURNS])
    result = swapjudge.run(*(folder / "answers.jsonl" for folder in folders), **judging)
    assert {pair.id for pair in result.pairs()} == {f"{n}:{turn}" for n in "012" for turn in "12"}
    shown = [request.text for request in provider.requests[12:]]
    assert all("In French." in text for text in shown)
    assert sum("old on Why?" in text and "new on Why?" in text for text in shown) == 6


@pytest.mark.parametrize(
    ("command", "settings"),
    [("run", {}), ("screen", {"baseline": "old"}), ("rank", {"max_calls": 30})],
)
def test_the_later_report_counts_the_cut_off(
    two_models, generate, judging, provider, command, settings
):
    provider.script = long_for("Question 1?", "Question 2?")
    rows = [row | {"turns": [row["prompt"], "Why?"]} for row in PROMPTS]
    old, _ = two_models(rows, max_tokens=20)
    generate(rows, model="openai/whole", out=old.parent / "whole")
    result = getattr(swapjudge, command)(old.parent, **judging | settings)
    for summary in (result.summary, swapjudge.load(result.folder).summary):
        assert "cut off 4 answers (2 of 'new', 2 of 'old')" in " ".join(summary.warnings)


def test_samples_feed_best_of_under_their_prompts_ids(generate, judging, provider, out):
    provider.script = long_for("Question 0?")
    rows = [*PROMPTS[:2], {"id": "t", "turns": ["Add.", "Why?"], "reference": ["Four.", ""]}]
    generate(rows, samples=3, max_tokens=20)
    result = swapjudge.best_of(out, **judging)
    found = {row["id"]: row["distinct"] for row in read_rows(result.folder / "results.jsonl")}
    assert found == {"0": 3, "1": 3, "t": 3}
    assert "cut off 3 answers" in " ".join(result.summary.warnings)
    finals = [r.text for r in provider.requests if r.text.count("sim on Add.") == 2]
    assert finals
    assert all(text.count("sim on Why?") == 2 and "Four." in text for text in finals)


def test_samples_of_one_prompt_are_no_independent_evidence(two_models, judging):
    summary = swapjudge.run(*two_models(PROMPTS, samples=2), **judging).summary
    assert (summary.pairs.judged, summary.prompts) == (16, 8)


def test_samples_beside_answers_without_ids_get_advice_that_works(generate, judging, out, tmp_path):
    generate(PROMPTS[:2], samples=2)
    firsts = [row for row in read_rows(out / "answers.jsonl") if row["sample"] == 1]
    kept = write_rows(tmp_path / "kept.jsonl", firsts)
    rows = [{"prompt": row["prompt"], "answer": "No."} for row in firsts]
    other = write_rows(tmp_path / "other.jsonl", rows)
    with pytest.raises(InputError, match=r"joined by prompt\. Keep one for each prompt"):
        swapjudge.run(out, other, **judging)
    assert swapjudge.run(kept, other, **judging).summary.pairs.judged == 2


def test_the_advice_for_two_folders_of_one_model_works(generate, judging, tmp_path):
    folders = [tmp_path / "brief", tmp_path / "long"]
    for folder in folders:
        generate(PROMPTS[:2], system=f"Be {folder.name}.", out=folder)
    with pytest.raises(InputError, match="--column model="):
        swapjudge.run(*folders, **judging)
    assert swapjudge.run(*folders, column="model=", **judging).summary.models == {"brief", "long"}


@pytest.mark.parametrize(
    ("name", "pairs"), [("mt_bench", 480), ("alpaca_eval", 82), ("arena_hard_v2.0", 60)]
)
def test_answers_to_a_benchmark_match_its_published_ones(
    generate, judging, public_data, out, name, pairs
):
    folder = public_data / "formats" / name
    generate(folder)
    result = swapjudge.run(out, folder, baseline="sim", limit=2, **judging)
    assert result.summary.pairs.total == pairs
