"""The benchmarks' other clients: python clients.py NAME URL CALLS IN_FLIGHT [RPM]

An IN_FLIGHT or RPM of 0 leaves the client's default, and retries are always its default. No server
here limits tokens, so the clients' own token limits are lifted.
"""

import asyncio
import os
import sys
import tempfile
from contextlib import chdir, suppress

OFFLINE = {
    "TELEMETRY_ENABLED": "false",  # Curator's PostHog
    "CURATOR_VIEWER": "0",
    "LITELLM_LOCAL_MODEL_COST_MAP": "true",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "true",
    "LITELLM_LOCAL_BLOG_POSTS": "true",
    "HF_HUB_OFFLINE": "1",
    "HF_DATASETS_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
}
UNLIMITED = 10**12
SYSTEM = "Say which of the two answers is the better. " * 28
USER = "The pull of the moon is split into waves whose periods are known.\n" * 26


def messages(number):
    return [{"role": "system", "content": SYSTEM}, {"role": "user", "content": f"{USER}{number}"}]


async def in_parallel(call, calls, in_flight):
    numbers = iter(range(calls))

    async def work():
        for number in numbers:
            await call(number)

    await asyncio.gather(*(work() for _ in range(in_flight)))


async def bare_loop(url, calls, in_flight):
    import aiohttp
    import orjson

    url, headers = f"{url}/chat/completions", {"Content-Type": "application/json"}
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

        async def call(number):
            body = orjson.dumps({"model": "canned", "messages": messages(number)})
            async with session.post(url, data=body, headers=headers) as response:
                orjson.loads(await response.read())

        await in_parallel(call, calls, in_flight)


def given(**settings):
    return {name: value for name, value in settings.items() if value}


def openai_sdk(url, calls, in_flight, rpm):
    from openai import APIStatusError, AsyncOpenAI

    async def send():
        async with AsyncOpenAI(base_url=url, api_key="none") as client:

            async def call(number):
                with suppress(APIStatusError):  # the server counts what is lost
                    await client.chat.completions.create(model="canned", messages=messages(number))

            await in_parallel(call, calls, in_flight or 32)

    asyncio.run(send())


def deluge(url, calls, in_flight, rpm):
    from lm_deluge import Conversation, LLMClient
    from lm_deluge.models import register_model

    os.environ["CANNED_KEY"] = "none"
    register_model("canned", "canned", url, "CANNED_KEY")
    limits = given(max_concurrent_requests=in_flight, max_requests_per_minute=rpm)
    client = LLMClient("canned", max_tokens_per_minute=UNLIMITED, **limits)
    prompts = [Conversation().system(SYSTEM).user(f"{USER}{n}") for n in range(calls)]
    asyncio.run(client.process_prompts_async(prompts, show_progress=False))


def curator(url, calls, in_flight, rpm):
    # This points tiktoken at LiteLLM's copy of its table, which it would otherwise download.
    import litellm.litellm_core_utils.default_encoding  # noqa: F401
    from bespokelabs.curator import LLM

    settings = {"base_url": url, "api_key": "none", "require_all_responses": False}
    settings |= given(max_concurrent_requests=in_flight, max_requests_per_minute=rpm)
    settings["max_tokens_per_minute"] = UNLIMITED
    client = LLM("canned", backend="openai", backend_params=settings, system_prompt=SYSTEM)
    client([f"{USER}{n}" for n in range(calls)])


def inspect(url, calls, in_flight, rpm):
    import inspect_ai
    from inspect_ai.dataset import Sample

    os.environ["CANNED_API_KEY"] = "none"
    [log] = inspect_ai.eval(
        inspect_ai.Task(dataset=[Sample(input=f"{USER}{n}") for n in range(calls)]),
        model="openai-api/canned/canned",
        model_base_url=url,
        system_message=SYSTEM,
        fail_on_error=False,
        display="none",
        log_realtime=False,
        ctl_server=False,
        **given(max_connections=in_flight),
    )
    if log.status != "success":
        sys.exit(str(log.error))


def refuse_other_hosts(event, arguments):
    """No peer may report home. It exits, because a peer could swallow an exception."""
    if event in ("socket.getaddrinfo", "socket.connect"):
        address = arguments[1] if event == "socket.connect" else arguments
        if address[0] not in ("127.0.0.1", b"127.0.0.1"):
            os.write(2, f"The benchmark talks to loopback only, not to {address}.\n".encode())
            os._exit(1)


def run_peer(name, url, calls, in_flight, rpm=0):
    """In an empty home and environment, so that no key, cache or setting of the user's applies."""
    peers = {"openai SDK": openai_sdk, "lm-deluge": deluge, "Curator": curator, "Inspect": inspect}
    sys.addaudithook(refuse_other_hosts)
    with tempfile.TemporaryDirectory() as home, chdir(home):
        os.environ.clear()
        os.environ.update(OFFLINE, HOME=home, PATH=os.defpath)
        peers[name](url, calls, in_flight, rpm)


if __name__ == "__main__":
    name, url, *numbers = sys.argv[1:]
    if name == "bare loop":
        import uvloop

        uvloop.run(bare_loop(url, *map(int, numbers)))
    else:
        run_peer(name, url, *map(int, numbers))
