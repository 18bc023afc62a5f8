import aiohttp
import pytest

from swapjudge.testing import SimulatedProvider

PATHS = {"openai": "/chat/completions", "anthropic": "/messages"}


@pytest.fixture
def provider():
    with SimulatedProvider() as provider:
        yield provider


@pytest.fixture
async def session():
    async with aiohttp.ClientSession(headers={"anthropic-version": "2023-06-01"}) as session:
        yield session


@pytest.fixture
def post(provider, session):
    def post(text="quality=0.9 quality=0.1", api="openai", **fields):
        body = {"model": "m", "max_tokens": 100, "messages": [{"role": "user", "content": text}]}
        return session.post(provider.url + PATHS[api], json=body | fields, allow_redirects=False)

    return post


@pytest.fixture
def status(post):
    async def status(*args, **fields):
        async with post(*args, **fields) as response:
            await response.read()
            return response.status

    return status


@pytest.fixture
def choice(post):
    async def choice(*args, **fields):
        async with post(*args, **fields) as response:
            return (await response.json())["choices"][0]

    return choice


@pytest.fixture
def openai_client(provider):
    import openai

    direct = openai.DefaultHttpxClient(trust_env=False)
    with openai.OpenAI(
        base_url=provider.url, api_key="key", max_retries=0, http_client=direct
    ) as client:
        yield client


@pytest.fixture
def anthropic_client(provider):
    import anthropic

    direct = anthropic.DefaultHttpxClient(trust_env=False)
    with anthropic.Anthropic(
        base_url=provider.url.removesuffix("/v1"), api_key="key", max_retries=0, http_client=direct
    ) as client:
        yield client
