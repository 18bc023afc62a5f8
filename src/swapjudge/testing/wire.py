"""Gets requests off a connection and responses onto it, well or badly."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import orjson
from aiohttp import web

from swapjudge.testing.exchange import WIRE_FAULTS, Fault, Json, Response
from swapjudge.testing.settings import Step


class Route(NamedTuple):
    """An endpoint of a batch API, with the steps at which the hook is called."""

    method: str
    path: str
    act: Callable[[web.Request, Any], Json | bytes]
    before: Step
    after: Step | None = None


def parse(raw: bytes) -> Any:
    """None for what is not JSON, which the check of the body then refuses."""
    try:
        return orjson.loads(raw)
    except orjson.JSONDecodeError:
        return None


async def send(http: web.Request, response: Response, fault: Fault | None) -> web.StreamResponse:
    body = response.encoded()
    reply = web.Response(status=response.status, body=body, headers=response.headers)
    if "content-type" not in reply.headers:
        plain = isinstance(response.body, str)
        reply.headers["content-type"] = "text/plain" if plain else "application/json"
    if fault not in WIRE_FAULTS:
        return reply
    if fault is Fault.HANG:
        await asyncio.Event().wait()
    stream = web.StreamResponse(status=reply.status, headers=reply.headers)
    with suppress(ConnectionError):
        if fault is Fault.DROP:
            await _drop(http, stream, body)
        else:
            await stream.prepare(http)
            await (_trickle(stream, body) if fault is Fault.TRICKLE else _flood(stream))
    return stream


async def _drop(http: web.Request, stream: web.StreamResponse, body: bytes) -> None:
    # Clients silently repeat a GET that got nothing, so a download breaks off halfway.
    if http.method == "GET":
        stream.content_length = len(body)
        await stream.prepare(http)
        await stream.write(body[: len(body) // 2])
    if http.transport:
        http.transport.close()


async def _trickle(stream: web.StreamResponse, body: bytes) -> None:
    for byte in body:
        await stream.write(bytes([byte]))
        await asyncio.sleep(1)


async def _flood(stream: web.StreamResponse) -> None:
    await stream.write(b'{"id": "')
    while True:
        await stream.write(b"x" * 65536)
        await asyncio.sleep(0)
