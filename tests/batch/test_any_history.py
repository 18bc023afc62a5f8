import random

import pytest

import swapjudge
from swapjudge.testing import Fault

COMMANDS = [
    {"no_wait": True},
    {"no_wait": True},
    {"batch": False},
    {"cancel_batches": True},
    {"cancel_batches": True, "no_wait": True},
    {},
]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_whatever_commands_and_mishaps_no_call_is_paid_twice_and_the_cap_holds(
    provider, batch, judge, rows, assert_as_online, seed
):
    chance = random.Random(seed)

    def mishap(step):
        if step in ("poll", "list") and chance.random() < 0.4:
            provider.advance_batches(chance.choice([0.3, 0.6, 1]))
            if chance.random() < 0.5:
                provider.expire_batches()
        return Fault.DROP if step == "created" and chance.random() < 0.3 else None

    provider.batch_time, provider.batch_hook, provider.batch_max_requests = None, mishap, 10
    provider.fault_share, provider.faults, provider.fault_seed = 0.1, [Fault.SERVER_ERROR], seed
    worst = swapjudge.dry_run(rows, judge=judge, price=(1, 4)).worst_usd
    for turn in range(1, 7):
        budget = worst * (0.1 + turn / 50)
        summary = batch(budget=budget, limit=3 * turn, **chance.choice(COMMANDS)).summary
        assert provider.stats.usd <= summary.cost.usd + summary.cost.unconfirmed_usd + 1e-9
        assert summary.cost.usd + summary.cost.unconfirmed_usd <= budget
    provider.batch_time, provider.batch_hook = 0, None
    assert_as_online(batch(budget=worst), price_share=None)
