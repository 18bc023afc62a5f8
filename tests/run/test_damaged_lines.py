"""A stored line that is still JSON, but of the wrong shape."""

import orjson
import pytest
from support import read_rows, write_rows

import swapjudge

ROWS = [{"id": n, "prompt": f"Q{n}", "answer_a": "Yes.", "answer_b": "No."} for n in range(130)]


@pytest.fixture
def run(provider, out):
    settings = {"judge": "openai/sim", "base_url": provider.url, "price": (1, 4), "quiet": True}
    return lambda rows=ROWS: swapjudge.run(rows, out=out, **settings)


@pytest.mark.parametrize("damage", [{"texts": []}, {"texts": {"prompt": "ab"}}, {"lengths": [1]}])
def test_a_damaged_pair_is_named_by_its_line_and_restored(run, out, damage):
    before, path = run().summary, out / "inputs/pairs.jsonl"
    lines = read_rows(path)
    lines[116] |= damage
    write_rows(path, lines)
    with pytest.raises(swapjudge.SettingsError, match=r"pairs\.jsonl, line 117, cannot be read"):
        swapjudge.load(out)
    assert run().summary == before


@pytest.mark.parametrize("damage", [{"text": 5}, {"usage": {"input": 1000, "reasoning": None}}])
def test_a_damaged_reply_adds_no_tokens_and_is_asked_for_again(run, out, damage):
    before, path = run(ROWS[:3]).summary, out / "calls.jsonl"
    lines = path.read_bytes().splitlines(keepends=True)
    last = orjson.loads(lines.pop())
    path.write_bytes(b"".join(lines) + orjson.dumps(last | damage) + b"\n")
    damaged = swapjudge.load(out).summary
    assert damaged.cost.input_tokens == before.cost.input_tokens - last["usage"]["input"]
    assert damaged.pairs.pending == 1
    assert run(ROWS[:3]).summary.outcomes == before.outcomes
