"""Posts JSON to one address, and reads a response's body."""

from collections.abc import Sequence

import aiohttp
from aiohttp import ClientHandlerType, ClientMiddlewareType, ClientRequest, ClientResponse
from yarl import URL

MAX_RESPONSE_BYTES = 4 * 2**20  # far more than any reply, and little memory for a broken server

_Resendable = tuple[ClientRequest, ClientHandlerType]
"""A request, and the function that aiohttp gives a middleware to send it with."""


class Poster:
    """Keeps each answered request, and sends the next body with it, as a retry would.

    Building a new one for each call costs an eighth of a run's throughput. The `middlewares` see
    a request only once, so they must do no more than change it.
    """

    def __init__(
        self, session: aiohttp.ClientSession, url: URL, middlewares: Sequence[ClientMiddlewareType]
    ) -> None:
        self._session, self._url, self._middlewares = session, url, middlewares
        self._answered: list[_Resendable] = []

    async def post(self, json: bytes) -> tuple[ClientResponse, bytes]:
        body = aiohttp.BytesPayload(json, content_type="application/json")
        if self._answered:
            request, send = self._answered.pop()
            await request.update_body(body)
            response = await send(request)
        else:
            (request, send), response = await self._post_new(body)
        raw = await read_body(response)
        if response.status == 200:  # an error may come while the body is still being sent
            self._answered.append((request, send))
        return response, raw

    async def _post_new(self, body: aiohttp.BytesPayload) -> tuple[_Resendable, ClientResponse]:
        kept: list[_Resendable] = []

        async def keep(request: ClientRequest, send: ClientHandlerType) -> ClientResponse:
            kept.append((request, send))
            return await send(request)

        # A redirect would carry the key to another host.
        response = await self._session.post(
            self._url, data=body, allow_redirects=False, middlewares=[*self._middlewares, keep]
        )
        return kept[0], response


async def read_body(response: ClientResponse) -> bytes:
    """All of it, or the start of one that is longer than MAX_RESPONSE_BYTES."""
    content = response.content
    if content.is_eof():  # as usual, it came with the headers, and its connection is free again
        return content.read_nowait()
    chunks, size = [], 0
    async with response:
        while size <= MAX_RESPONSE_BYTES and not content.at_eof():
            chunks.append(await content.readany())
            size += len(chunks[-1])
    return b"".join(chunks)
