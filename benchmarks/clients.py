"""The other clients of the throughput benchmark: python clients.py NAME URL CALLS IN_FLIGHT"""

import asyncio
import os
import sys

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


async def openai_sdk(url, calls, in_flight):
    from openai import AsyncOpenAI

    async with AsyncOpenAI(base_url=url, api_key="none") as client:

        async def call(number):
            await client.chat.completions.create(model="canned", messages=messages(number))

        await in_parallel(call, calls, in_flight)


async def deluge(url, calls, in_flight):
    from lm_deluge import Conversation, LLMClient
    from lm_deluge.models import register_model

    os.environ["CANNED_KEY"] = "none"
    register_model("canned", "canned", url, "CANNED_KEY")
    unlimited = {"max_requests_per_minute": 10**9, "max_tokens_per_minute": 10**12}
    client = LLMClient("canned", max_concurrent_requests=in_flight, **unlimited)
    prompts = [Conversation().system(SYSTEM).user(f"{USER}{n}") for n in range(calls)]
    await client.process_prompts_async(prompts, show_progress=False)


def refuse_other_hosts(event, arguments):
    """No peer may report home, whatever its defaults."""
    if event in ("socket.getaddrinfo", "socket.connect"):
        address = arguments[1] if event == "socket.connect" else arguments
        if address[0] not in ("127.0.0.1", b"127.0.0.1"):
            raise OSError(f"the benchmark talks to loopback only, not to {address[0]}")


if __name__ == "__main__":
    name, url, calls, in_flight = sys.argv[1:]
    client = {"bare loop": bare_loop, "openai SDK": openai_sdk, "lm-deluge": deluge}[name]
    if client is bare_loop:
        from uvloop import run
    else:
        sys.addaudithook(refuse_other_hosts)
        run = asyncio.run
    run(client(url, int(calls), int(in_flight)))
