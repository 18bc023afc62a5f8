"""A damaged copy of a reply costs neither the page nor an export."""

import json

import pytest
from support import read_rows

import swapjudge


@pytest.mark.parametrize("judge", [7, "first", None])
def test_a_reply_that_names_no_judge_of_the_run_is_passed_over(provider, out, tmp_path, judge):
    provider.script = lambda request: "The first is kinder. [[A]]"
    pairs = [{"prompt": "Greet me.", "answer_a": "Hello!", "answer_b": "What?"}]
    swapjudge.run(pairs, judge="openai/sim", base_url=provider.url, out=out, quiet=True)
    reply = next(line for line in read_rows(out / "calls.jsonl") if line["type"] == "reply")
    copy = reply | {"judge": judge, "text": "Stray words. [[A]]"}
    with (out / "calls.jsonl").open("a", encoding="utf-8") as journal:
        journal.write(json.dumps(copy, separators=(",", ":")) + "\n")

    assert "1 damaged line" in swapjudge.load(out).summary.warnings[0]
    swapjudge.export(out, out=tmp_path / "pairs.csv", quiet=True)
    for path in (out / "report.html", tmp_path / "pairs.csv"):
        assert "Stray words" not in (text := path.read_text("utf-8")) and "is kinder" in text
