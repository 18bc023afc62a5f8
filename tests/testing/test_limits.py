import asyncio
import time


async def test_a_window_admits_its_share_and_says_when_to_return(provider, post, status):
    provider.rpm, provider.window = 1, 180
    assert [await status() for _ in range(4)] == [200, 200, 200, 429]
    async with post() as response:
        assert response.headers["x-ratelimit-limit-requests"] == "1"
        assert response.headers["x-ratelimit-remaining-requests"] == "0"
        assert response.headers["x-ratelimit-reset-requests"].startswith(("2m", "3m"))
        assert 30 < int(response.headers["retry-after"]) <= 60
    async with post(api="anthropic") as response:
        assert response.headers["anthropic-ratelimit-requests-reset"].endswith("Z")
    provider.limit_headers = provider.retry_after = False
    async with post() as response:
        assert response.status == 429
        assert not [name for name in response.headers if "ratelimit" in name or "retry" in name]
    provider.rpm = None
    assert await status() == 200
    assert (provider.stats.refused, provider.stats.billed) == (4, 4)


async def test_the_allowance_refills_at_the_rate_and_no_faster(provider, status):
    provider.rpm, provider.window = 3000, 0.1
    start = time.monotonic()
    while provider.stats.billed < 20:
        await status()
        await asyncio.sleep(0.002)
    assert time.monotonic() - start >= (20 - 5) / 50 - 0.02


async def test_openai_counts_the_output_cap_and_anthropic_does_not(provider, post, status):
    provider.tpm, provider.window = 150, 60
    assert [await status(api="anthropic") for _ in range(3)] == [200] * 3
    assert [await status() for _ in range(2)] == [200, 429]
    async with post(max_tokens=151) as response:
        assert "Request too large" in await response.text()


async def test_a_prompt_larger_than_a_window_gets_in_alone(provider, status):
    provider.tpm = 600
    assert [await status("x" * 2000) for _ in range(2)] == [200, 429]


async def test_anthropic_counts_output_once_generated(provider, status):
    provider.output_tpm, provider.reasoning_tokens = 60, 80
    assert [await status(api="anthropic") for _ in range(2)] == [200, 429]
