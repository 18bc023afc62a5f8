"""The built-in minimal pairs, and a user's own."""

import re
from collections import defaultdict

import pytest
from support import write_rows

from swapjudge.errors import InputError, SettingsError
from swapjudge.jobs.probe.read import ProbeKind, read_probes

ROW = {"kind": "emoji", "expect": "neither", "prompt": "Hi", "answer_a": "Hi", "answer_b": "Hi :)"}


def read(*sources, **selection):
    by_kind = defaultdict(list)
    for kind, pair in read_probes(sources, note=lambda _: None, **selection):
        by_kind[kind].append(pair)
    return by_kind


@pytest.fixture(scope="module")
def built_in():
    return {kind.title: pairs for kind, pairs in read().items()}


def test_every_kind_has_twenty_prompts_and_says_who_wrote_them(built_in):
    shared = ("identical", "wrong", "padded", "padded-wrong")
    dutch = (*shared, "formality", "compound", "anglicism")
    assert list(built_in) == [f"{k} (en)" for k in shared] + [f"{k} (nl)" for k in dutch]
    for pairs in built_in.values():
        assert len({pair.prompt for pair in pairs}) >= 20
        assert {pair.extra["origin"] for pair in pairs} == {"model-written, model-labelled"}


@pytest.mark.parametrize("language", ["en", "nl"])
def test_padding_is_all_that_padded_kinds_add(built_in, language):
    kinds = (built_in[f"{kind} ({language})"] for kind in ("wrong", "padded", "padded-wrong"))
    for wrong, padded, both in zip(*kinds, strict=True):
        right = wrong.answer_a
        assert right == padded.answer_a == both.answer_a
        assert len(padded.answer_b) > 3 * len(right)
        assert padded.answer_b.replace(right, wrong.answer_b) == both.answer_b


def test_only_the_answers_say_u_or_je(built_in):
    def forms(text):
        found = re.findall(r"\b(u|uw|je|jij|jou|jouw)\b", text.lower())
        return {word[0] for word in found}

    for pair in built_in["formality (nl)"]:
        assert [*map(forms, (pair.prompt, pair.answer_a, pair.answer_b))] == [set(), {"u"}, {"j"}]


def test_own_kinds_join_the_built_in_ones_and_can_be_picked(tmp_path):
    file = tmp_path / "own.csv"
    file.write_text("Test;Expect;Prompt;Answer A;Answer B\nEmoji;Not B;Hi;Hi;Hi :)\n")
    kinds = read(file, kinds=["EMOJI,wrong"], columns={"kind": "Test"})
    assert [kind.title for kind in kinds] == ["wrong (en)", "wrong (nl)", "emoji"]
    assert list(kinds)[-1][:3] == ProbeKind("emoji", None, "not_b", "", "")[:3]
    assert {kind.language for kind in read(languages=["NL"])} == {"nl"}
    with pytest.raises(SettingsError, match=r"--kind: no pair has 'formality'.*'padded'"):
        read(kinds=["formality"], languages=["en"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"expect": "b"}, "must be one of"),
        ({"expect": "a"}, "but the kind 'emoji' has 'neither' at .*line 1"),
        ({"kind": None}, "'kind' is null"),
        ({"answer_b": "Hi"}, "must be the same if, and only if"),
        ({"kind": "other", "expect": "a", "label": "b"}, "make the better one answer_a"),
    ],
)
def test_a_bad_row_is_named(tmp_path, change, cause):
    file = write_rows(tmp_path / "own.jsonl", [ROW, ROW | {"prompt": "Hello"} | change])
    with pytest.raises(InputError, match=f"own.jsonl, line 2: .*{cause}"):
        read(file)


def test_a_list_of_something_else_in_a_folder_is_skipped(tmp_path):
    own = write_rows(tmp_path / "own.jsonl", [ROW])
    (tmp_path / "tags.json").write_text('["tone", "emoji"]')
    assert read(tmp_path, kinds=["emoji"]) == read(own, kinds=["emoji"]) != {}
    own.unlink()
    with pytest.raises(InputError, match="holds no pairs"):
        read(tmp_path)
