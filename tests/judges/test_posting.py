"""Requests are used again, so no call may get another's body, reply or fate."""

import asyncio
import random
from contextlib import asynccontextmanager

import aiohttp
import orjson
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from swapjudge.judges.posting import Poster


async def echo(request):
    body = await request.read()
    fate = orjson.loads(body)["fate"]
    if fate == "hang":
        await asyncio.Event().wait()
    if fate == "drop":
        request.transport.abort()
    if fate in ("pieces", "torn"):
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(body[:5])
        await asyncio.sleep(0.002)
        if fate == "torn":
            request.transport.abort()
        else:
            await response.write(body[5:])
        return response
    response = web.Response(body=body, status={"refuse": 429, "move": 307}.get(fate, 200))
    response.headers["location"] = "/elsewhere"
    if fate == "close":
        response.force_close()
    return response


@asynccontextmanager
async def posting(*middlewares):
    async with RawTestServer(echo) as server, aiohttp.ClientSession() as session:
        yield Poster(session, server.make_url("/"), middlewares)


async def test_each_call_gets_the_reply_to_its_own_body_whatever_befell_the_others():
    rng, built = random.Random(0), []
    fates = ["echo"] * 10 + ["pieces", "close", "refuse", "move", "hang", "drop", "torn"]
    calls = [
        {"number": number, "fate": rng.choice(fates), "text": "é" * rng.choice([0, 9, 90_000])}
        for number in range(600)
    ]

    async def count(request, send):
        built.append(request)
        return await send(request)

    async def work(poster, left):
        for call in left:
            body = orjson.dumps(call)
            if call["fate"] == "hang":
                with pytest.raises(TimeoutError):
                    await asyncio.wait_for(poster.post(body), 0.02)
            elif call["fate"] in ("drop", "torn"):
                with pytest.raises((aiohttp.ClientError, OSError)):
                    await poster.post(body)
            else:
                response, raw = await poster.post(body)
                assert raw == body
                assert response.status == {"refuse": 429, "move": 307}.get(call["fate"], 200)

    async with posting(count) as poster:
        left = iter(calls)
        await asyncio.gather(*(work(poster, left) for _ in range(16)))
    unanswered = sum(call["fate"] not in ("echo", "pieces", "close") for call in calls)
    assert len(built) <= 16 + unanswered
