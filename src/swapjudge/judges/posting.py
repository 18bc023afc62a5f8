"""Posts JSON to one address, and reads a response's body."""

from collections.abc import Sequence

import aiohttp
from aiohttp import ClientHandlerType, ClientMiddlewareType, ClientRequest, ClientResponse
from aiohttp.abc import AbstractStreamWriter
from aiohttp.hdrs import CONTENT_LENGTH
from yarl import URL

MAX_RESPONSE_BYTES = 4 * 2**20  # far more than any reply, and little memory for a broken server


class _Body(aiohttp.Payload):
    """A request's JSON, which may be exchanged before the request is sent again."""

    def __init__(self, json: bytes) -> None:
        super().__init__(None, content_type="application/json")
        self.json = json

    @property
    def size(self) -> int:
        return len(self.json)

    async def write(self, writer: AbstractStreamWriter) -> None:
        await writer.write(self.json)

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        return self.json.decode(encoding, errors)


_Resendable = tuple[ClientRequest, _Body, ClientHandlerType]
"""A request, its body, and the function that aiohttp gives a middleware to send it with."""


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
        if self._answered:
            request, body, send = kept = self._answered.pop()
            body.json, request.headers[CONTENT_LENGTH] = json, str(len(json))
            response = await send(request)
        else:
            kept, response = await self._post_new(_Body(json))
        raw = await read_body(response)
        if response.status == 200:  # an error may come while the body is still being sent
            self._answered.append(kept)
        return response, raw

    async def _post_new(self, body: _Body) -> tuple[_Resendable, ClientResponse]:
        kept: list[_Resendable] = []

        async def keep(request: ClientRequest, send: ClientHandlerType) -> ClientResponse:
            kept.append((request, body, send))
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
