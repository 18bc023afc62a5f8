"""The providers' fixed limits on requests to their batch APIs."""

import asyncio
import time

import pytest
from engine.simulation import together

from swapjudge.judges.anthropic_batches import AnthropicBatches
from swapjudge.judges.openai_batches import OpenAIBatches


@pytest.mark.parametrize(
    ("api", "limit", "seconds"), [(OpenAIBatches, 2000, 3600), (AnthropicBatches, 1000, 60)]
)
def test_the_first_period_holds_no_more_than_the_limit(api, limit, seconds):
    async def admitted():
        limiter, loop, count = api(None, None, print)._limiter, asyncio.get_running_loop(), 0
        while loop.now < seconds:
            await limiter.acquire()
            count += loop.now < seconds
            loop.now += 1e-6  # no request takes no time
        return count

    assert 0.99 * limit <= together(admitted())[0] <= limit


@pytest.mark.slow
def test_the_requests_that_count_reach_the_provider_no_faster(
    provider, batch, judge, rows, monkeypatch
):
    api = OpenAIBatches if judge.startswith("openai") else AnthropicBatches
    monkeypatch.setattr(api, "most_calls", 2)
    monkeypatch.setattr(api, "rate_limit", (10, 1.0))
    steps = []
    provider.batch_hook = lambda step: steps.append((step, time.monotonic()))
    assert batch(rows[: 14 if api is OpenAIBatches else 4]).exit_status == 0
    times = [at for step, at in steps if api is AnthropicBatches or step == "create"]
    assert min(later - at for at, later in zip(times, times[10:], strict=False)) > 0.8
