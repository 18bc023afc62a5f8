"""The whole engine against a real llama-server: the protocol, as its verdicts mean little."""

import json
import os

import pytest
from support import cli, read_rows, write_rows

URL = os.environ.get("SWAPJUDGE_TEST_LLAMA_URL")
pytestmark = pytest.mark.skipif(
    not URL, reason="SWAPJUDGE_TEST_LLAMA_URL is not set; scripts/llama_server.py starts a server"
)
PAIRS = [
    {"id": "fish", "prompt": "Name a fish.", "answer_a": "A trout.", "answer_b": "A robin."},
    {"id": "sum", "prompt": "What is 2 + 2?", "answer_a": "Five.", "answer_b": "Four."},
]


def run(folder, *flags, pairs=PAIRS):
    """The summary, and every reply in the journal."""
    command = ["run", write_rows(folder / "pairs.jsonl", pairs), "--out", folder / "run", "--json"]
    command += ["--judge", "openai/smollm2", "--base-url", URL, "--concurrency", "2", *flags]
    done = cli(*command)
    assert done.stdout, done.stderr
    summary = json.loads(done.stdout)
    assert done.returncode == 0 or not summary["pairs"]["judged"], done.stderr
    return summary, [
        line for line in read_rows(folder / "run/calls.jsonl") if line["type"] == "reply"
    ]


def test_usage_is_counted_and_a_rerun_makes_no_call(tmp_path):
    flags = ("--prompt", "default", "--max-tokens", "12")
    summary, replies = run(tmp_path, *flags)
    assert summary["pairs"]["judged"] + summary["pairs"]["unusable"] == 2
    assert summary["cost"]["calls"] == len(replies) == 4
    assert all(reply["usage"]["input"] > 100 for reply in replies)
    assert all(1 <= reply["usage"]["output"] <= 12 for reply in replies)
    for kind in ("input", "output"):
        assert summary["cost"][f"{kind}_tokens"] == sum(reply["usage"][kind] for reply in replies)
    again, replies_after = run(tmp_path, *flags)
    assert replies_after == replies
    assert (again["pairs"], again["cost"]) == (summary["pairs"], summary["cost"])


def test_log_probabilities_are_read(tmp_path):
    _, replies = run(tmp_path, "--prompt", "token")
    assert len(replies) == 4
    for reply in replies:
        probabilities = reply["probabilities"]
        assert len(probabilities) > 1
        assert 0 < sum(probabilities.values()) < 1.001
        assert max(probabilities, key=probabilities.get) == reply["text"]


def test_replies_that_follow_the_schema_are_parsed(tmp_path):
    _, replies = run(tmp_path, "--prompt", "json", "--max-tokens", "150")
    passes = [
        one for result in read_rows(tmp_path / "run/results.jsonl") for one in result["passes"]
    ]
    picks = {one["key"]: one["pick"] for one in passes}
    assert any(reply["finish"] == "stop" for reply in replies)
    for reply in replies:
        winner = json.loads(reply["text"])["winner"] if reply["finish"] == "stop" else None
        assert (
            picks[reply["key"]] == {"A": "first", "B": "second", "tie": "tie", None: None}[winner]
        )


def test_a_context_overflow_fails_only_its_pair(tmp_path):
    long = PAIRS[0] | {"id": "long", "answer_a": "A trout. " * 2000}
    summary, replies = run(tmp_path, "--prompt", "token", pairs=[long, *PAIRS])
    results = read_rows(tmp_path / "run/results.jsonl")
    assert [result["id"] for result in results if result["outcome"] == "failed"] == ["long"]
    assert (summary["pairs"]["pending"], len(replies)) == (0, 4)
