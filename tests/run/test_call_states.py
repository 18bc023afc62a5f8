from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

import swapjudge
from swapjudge.calls import Failure, Verdict
from swapjudge.pairs import digest
from swapjudge.store import call_states
from swapjudge.store.call_states import CallStates

KEYS = [b"ab" + digest(bytes([n]))[2:] for n in range(6)] + [digest(b"another bucket")]
STATES = st.builds(Failure, st.text(max_size=2)) | st.builds(
    Verdict,
    option=st.none() | st.integers(0, 25),
    tie=st.booleans(),
    problem=st.none() | st.text(max_size=2),
    probability=st.none() | st.floats(0, 1),
    strong=st.booleans(),
)


@pytest.mark.slow
@given(st.lists(st.tuples(st.sampled_from(KEYS), STATES)), st.integers(0, len(KEYS)))
def test_it_holds_what_a_dict_would(entries, most_unpacked):
    packed, plain = CallStates(), dict(entries)
    with patch.object(call_states, "_MOST_UNPACKED", most_unpacked):
        for key, state in entries:
            packed[key] = state
    assert (dict(packed.items()), bool(packed)) == (plain, bool(plain))
    for key in KEYS:
        assert (key in packed, packed.get(key)) == (key in plain, plain.get(key))


def test_a_run_that_packs_its_states_midway_has_the_same_results(tmp_path, monkeypatch):
    def by_length(prompt, first, second):
        return len(first) / (len(first) + len(second))

    rows = [{"prompt": f"q{n}", "answer_a": "a" * (n + 1), "answer_b": "b" * 9} for n in range(30)]
    plain = swapjudge.run(rows, judge=by_length, out=tmp_path / "plain", quiet=True)
    monkeypatch.setattr(call_states, "_MOST_UNPACKED", 25)
    packed = swapjudge.run(rows, judge=by_length, out=tmp_path / "packed", quiet=True)

    assert packed.summary.pairs.judged == 30
    assert packed.summary == plain.summary == swapjudge.load(packed.folder).summary
    assert list(packed.pairs()) == list(plain.pairs())
    results = [(run.folder / "results.jsonl").read_bytes() for run in (packed, plain)]
    assert results[0] == results[1]
