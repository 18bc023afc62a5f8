import ast
import asyncio
import subprocess
import sys
from pathlib import Path

import aiohttp
import pytest

import swapjudge.testing
from swapjudge.testing import Fault, Response, SimulatedProvider


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.005)


async def test_a_scripted_reply_may_hold_half_a_surrogate_pair(provider, post):
    provider.script = lambda request: "Cut \ud83d [[A]]"
    async with post() as response:
        assert (await response.json())["choices"][0]["message"]["content"] == "Cut \ud83d [[A]]"


async def test_a_script_plays_each_attempt(provider, post):
    play = [Fault.ERROR_IN_200, Fault.EMPTY_CHOICES, Response(418, "tea", {"x-pot": "1"}), "A poem"]
    provider.script = lambda request: play[request.attempt - 1]
    async with post() as response:
        assert response.status == 200 and "error" in await response.json()
    async with post() as response:
        assert (await response.json())["choices"] == []
    async with post() as response:
        assert (response.status, response.headers["x-pot"], await response.text()) == (
            418,
            "1",
            "tea",
        )
    async with post() as response:
        assert (await response.json())["choices"][0]["message"]["content"] == "A poem"
    await post("other")
    last = provider.requests[-1]
    assert (last.text, last.number, last.attempt, last.body["model"]) == ("other", 5, 1, "m")
    assert (provider.stats.billed, provider.stats.billed_again) == (2, 1)


@pytest.mark.slow
async def test_random_faults_are_drawn_per_content_and_attempt(provider, status):
    provider.fault_share, provider.faults = 0.3, [Fault.SERVER_ERROR, Fault.UNAVAILABLE]
    texts = [str(n) for n in range(300)]
    first = await asyncio.gather(*map(status, texts))
    retried = await asyncio.gather(*map(status, texts))
    elsewhere = await asyncio.gather(*(status(text, model="n") for text in texts[::-1]))
    assert set(first) == {200, 500, 503}
    assert first.count(200) == pytest.approx(210, abs=25)
    assert retried != first == elsewhere[::-1]


async def test_a_dropped_connection_is_billed(provider, status):
    provider.script = lambda request: Fault.DROP
    with pytest.raises(aiohttp.ClientConnectionError):
        await status()
    assert provider.stats.billed == 1


@pytest.mark.parametrize("settings", [{"latency": 3600}, {"script": lambda request: Fault.HANG}])
async def test_a_client_that_leaves_still_pays(provider, status, settings):
    for name, value in settings.items():
        setattr(provider, name, value)
    calls = [asyncio.create_task(status()) for _ in range(3)]
    await until(lambda: provider.stats.billed == 3)
    for call in calls:
        call.cancel()
    await until(lambda: provider.stats.in_flight == 0)
    assert (provider.stats.peak_in_flight, provider.stats.last_reply) == (3, None)


async def test_bodies_that_trickle_never_end_or_redirect(provider, post, status):
    provider.script = lambda request: Fault[request.text]
    async with post("TRICKLE") as response:
        assert (await response.content.readany()).startswith(b"{")
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(response.read(), 0.2)
    async with post("ENDLESS") as response:
        await response.content.readexactly(5_000_000)
    assert await status("REDIRECT") == 307
    await until(lambda: provider.stats.in_flight == 0)


async def test_an_outage_cuts_calls_and_keeps_the_port_and_bill(provider, status):
    url = provider.url
    provider.latency = lambda request: 3600 if request.text == "slow" else 0
    slow = asyncio.create_task(status("slow"))
    await until(lambda: provider.stats.billed)
    provider.stop()
    with pytest.raises(aiohttp.ClientConnectionError):
        await slow
    with pytest.raises(aiohttp.ClientConnectorError):
        await status()
    provider.start()
    assert await status() == 200
    assert (provider.url, provider.stats.billed) == (url, 2)


@pytest.mark.parametrize(
    ("api", "fields"),
    [
        ("openai", {"messages": []}),
        ("openai", {"messages": [{"role": "user", "content": None}]}),
        ("openai", {"text": "\ud800"}),
        ("openai", {"top_logprobs": 3}),
        ("openai", {"max_tokens": 0}),
        ("anthropic", {"max_tokens": None}),
        ("anthropic", {"logprobs": True}),
        ("anthropic", {"output_config": 3}),
        ("anthropic", {"messages": [{"role": "system", "content": "x"}]}),
    ],
)
async def test_a_malformed_request_is_refused_unbilled(provider, status, api, fields):
    assert await status(api=api, **fields) == 400
    assert provider.stats.billed == 0


async def test_the_anthropic_version_is_required_and_decides_on_temperature(session, status):
    assert await status(api="anthropic", temperature=0) == 200
    session.headers["anthropic-version"] = "2026-10-21"
    assert await status(api="anthropic", temperature=0) == 400
    assert await status(api="anthropic") == 200
    del session.headers["anthropic-version"]
    assert await status(api="anthropic") == 400


async def test_an_error_in_a_script_fails_the_test(session):
    body = {"model": "m", "messages": [{"role": "user", "content": "x"}]}
    with pytest.raises(ZeroDivisionError), SimulatedProvider(script=lambda _: 1 / 0) as provider:
        await session.post(f"{provider.url}/chat/completions", json=body)


def test_a_misspelt_or_impossible_setting_is_refused(provider):
    with pytest.raises(AttributeError, match="latancy"):
        provider.latancy = 1
    with pytest.raises(ValueError, match="bytes_per_token"):
        provider.bytes_per_token = 0.5


@pytest.fixture
def own_process():
    command = [sys.executable, "-m", "swapjudge.testing", "--bias", "1", "--price", "1e6,0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline().strip()
        process.terminate()


async def test_it_serves_from_its_own_process(own_process, session):
    body = {"model": "m", "messages": [{"role": "user", "content": "quality=0 quality=1 "}]}
    async with session.post(f"{own_process}/chat/completions", json=body) as response:
        assert "[[A]]" in await response.text()
    async with session.get(own_process.removesuffix("/v1") + "/stats") as response:
        stats = await response.json()
    assert (stats["requests"], stats["billed"], stats["usd"]) == (1, 1, 5)
    assert stats["first_request"] <= stats["last_reply"]


def test_it_shares_no_code_with_what_it_witnesses():
    for path in Path(swapjudge.testing.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("swapjudge"):
                assert node.module.startswith("swapjudge.testing."), path
