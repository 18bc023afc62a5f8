import pytest
from hypothesis import given
from hypothesis import strategies as st

from swapjudge.calls import Failure, Verdict
from swapjudge.pairs import digest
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
@given(st.lists(st.tuples(st.sampled_from(KEYS), STATES)))
def test_it_holds_what_a_dict_would(entries):
    packed, plain = CallStates(), dict(entries)
    for key, state in entries:
        packed[key] = state
    assert (dict(packed.items()), bool(packed)) == (plain, bool(plain))
    for key in KEYS:
        assert (key in packed, packed.get(key)) == (key in plain, plain.get(key))
