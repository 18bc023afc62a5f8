import pytest
from local.tiny_llama import question, write_tokenizer

from swapjudge.calls import CallError, Fault
from swapjudge.errors import SettingsError
from swapjudge.judges.local.chat import MAX_TOKENS, Chat


@pytest.fixture
def chat(tmp_path):
    write_tokenizer(tmp_path)
    return Chat(tmp_path)


def test_only_the_template_writes_special_tokens(chat):
    tokens = chat.encode(question(" x<end><start><<end>end> ")).tokens
    assert tokens == ["<start>", *"user:Ġx<end><start><<end>end>", "<end>", *"assistant:"]


@pytest.mark.parametrize(
    ("opening", "ending", "label"), [("", "t:", "A"), (" [[", "[[", "A"), (" is ", "is", "ĠA")]
)
def test_labels_are_tokenised_together_with_the_opening(chat, opening, ending, label):
    encoded = chat.encode(question(opening=opening))
    assert encoded.tokens[-2:] == list(ending)
    assert encoded.label_ids[0] == {"A": 32, "ĠA": 256}[label]


@pytest.mark.parametrize(("labels", "opening"), [(("yes", "no"), ""), (("A", "C"), " is ")])
def test_labels_that_one_token_does_not_tell_apart_stop_the_run(chat, labels, opening):
    with pytest.raises(CallError, match="not one token each") as caught:
        chat.encode(question(labels=labels, opening=opening))
    assert caught.value.fault is Fault.SETTINGS


@pytest.mark.parametrize("excess", [1, 10_000_000])
def test_a_prompt_may_fill_the_context_but_is_never_cut(chat, excess):
    room = MAX_TOKENS - len(chat.encode(question("")).tokens)
    assert len(chat.encode(question("x" * room)).tokens) == MAX_TOKENS
    with pytest.raises(CallError, match="too long") as caught:
        chat.encode(question("x" * (room + excess)))
    assert caught.value.fault is Fault.FAIL


def test_the_shared_prefixes_end_before_and_after_the_pairs_prompt(chat):
    asked = question("Why? one two")
    asked.prompt = "Why?"
    tokens, _, by_run, by_pair = chat.encode(asked)
    assert "".join(tokens[:by_run]) == "<start>user:Ġ"
    assert "".join(tokens[by_run:by_pair]) == "Why?"


@pytest.mark.parametrize(
    ("template", "cause"),
    [("{{ raise_exception('no users') }}", "no users"), ("{{ messages.pop() }}", "unsafe")],
)
def test_a_template_that_refuses_or_oversteps_stops_the_run(tmp_path, template, cause):
    write_tokenizer(tmp_path, template)
    with pytest.raises(CallError, match=cause) as caught:
        Chat(tmp_path).encode(question())
    assert caught.value.fault is Fault.SETTINGS


def test_a_template_is_needed_and_may_have_a_file_of_its_own(tmp_path):
    write_tokenizer(tmp_path, None)
    with pytest.raises(SettingsError, match="no chat template"):
        Chat(tmp_path)
    (tmp_path / "chat_template.jinja").write_text("{{ messages[0].content }}<end>")
    assert Chat(tmp_path).encode(question("hi")).tokens == ["h", "i", "<end>"]
