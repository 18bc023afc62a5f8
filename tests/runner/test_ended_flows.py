"""A job's own account of its ended flows is what a replay of each flow finds."""

import pytest

from swapjudge.jobs.table import open_pairs
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.replay import replay
from swapjudge.testing import synthetic_pairs


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"order": "random", "swap_share": 0.3},
        {"judge": None, "judges": ["openai/sim", "openai/other"]},
    ],
)
def test_ended_flows_agree_with_a_replay(run, out, settings):
    rows = synthetic_pairs(40)
    for row in rows[::7]:
        row["answer_b"] = row["answer_a"]
    run(rows, limit=25, **settings)
    with open_pairs(out, "diff") as job:
        ledger = job.stored.ledger
        again = [key for key, _ in ledger.states.items()][::5]
        answers = JournalAnswers(ledger, job.keys, repeats=again)
        one_by_one = replay(job, answers, see=lambda now, is_complete: None)
        assert job.ended_flows(answers.is_due) == one_by_one
        assert set(one_by_one) == {0, 1}
