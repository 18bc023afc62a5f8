"""A judge behind one HTTP endpoint."""

import hashlib
import json
import ssl
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import orjson
from yarl import URL

from swapjudge.calls import CallError, Fault, Question, Reply
from swapjudge.judges import wordings
from swapjudge.judges.base import Judge
from swapjudge.judges.charges import charge_in
from swapjudge.judges.cut_prompts import CutDetector
from swapjudge.judges.dialect import MALFORMED, Dialect
from swapjudge.judges.faults import classify, complaint_in
from swapjudge.judges.posting import MAX_RESPONSE_BYTES, Poster
from swapjudge.judges.redaction import Redactor

_CONNECT_SECONDS = 30.0  # aiohttp's own default
_NEVER_SENT = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
)


class HttpJudge(Judge):
    """Sends each question to one address, and reads a reply or an error from the response."""

    session: aiohttp.ClientSession

    def __init__(
        self,
        dialect: Dialect,
        address: URL,
        key: str | None,
        timeout: float,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        """`headers` are named in lower case, and win over the dialect's."""
        self.dialect = dialect
        self.address = address
        headers = headers or {}
        self._headers = {**dialect.headers(key), **headers}
        credentials = f"{address.query_string} {key} {sorted(headers.items())}"
        key_hash = hashlib.sha256(credentials.encode()).hexdigest()
        self.identity = (str(address.with_query(None)), key_hash, dialect.model)
        self._key = key
        self._redactor = Redactor(key, address, headers, public=dialect.model)
        self._cuts = CutDetector()
        # Shorter than the deadline, so that a request that was never sent is known as such.
        self._connect_timeout = min(_CONNECT_SECONDS, timeout / 2)

    def __str__(self) -> str:
        return str(self.address.origin())

    def account(self) -> str:
        """Changes with the address or the key, and is too short to give a key away."""
        return hashlib.sha256(f"{self.address} {self._key}".encode()).hexdigest()[:4]

    def url(self, path: str) -> URL:
        return (self.address / path).with_query(self.address.query)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        proxy = _proxy_for(self.address)
        tls = _tls_context() if self.address.scheme == "https" else True
        # aiohttp would also send the session's headers to a proxy, outside the tunnel.
        middlewares = [self._with_headers] if proxy else []
        async with aiohttp.ClientSession(
            # The engine limits, and keeps the deadline.
            connector=aiohttp.TCPConnector(limit=0, ssl=tls),
            timeout=aiohttp.ClientTimeout(total=None, connect=self._connect_timeout),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=proxy,
            headers=None if proxy else self._headers,
            middlewares=middlewares,
        ) as self.session:
            self._poster = Poster(self.session, self.url(self.dialect.path), middlewares)
            yield

    async def ask(self, question: Question) -> Reply:
        dialect = self.dialect
        revision = dialect.revision
        request = orjson.dumps(dialect.body(question))
        try:
            response, raw = await self._poster.post(request)
        except (aiohttp.ClientError, OSError) as error:
            raise self.connection_error(error) from None
        if len(raw) > MAX_RESPONSE_BYTES:
            message = f"the response is longer than {MAX_RESPONSE_BYTES >> 20} MiB"
            raise CallError(Fault.RETRY, message, maybe_billed=True)
        self.quota = dialect.quota(response.headers)
        reply = self.reply_to(response.status, parse(raw), response.headers, revision, question.cap)
        if reply.usage and self._cuts.is_cut(question, len(request), reply.usage):
            reply.finish = "prompt_cut"
        return reply

    def reply_to(
        self, status: int, payload: Any, headers: Mapping[str, str], revision: int, cap: int = 0
    ) -> Reply:
        """Read a response to a request that was made under this revision of the parameters."""
        if status == 200:
            try:
                reply = self.dialect.reply(payload)
            except MALFORMED:
                pass
            else:
                reply.cost = charge_in(payload.get("usage"), headers)
                self._redactor.clean(reply)
                return reply
        error = classify(status, payload, headers, cap=cap, redact=self._redactor.redact)
        if error.status == 400 and wordings.CAP_REACHED.search(str(payload).lower()):
            return Reply("", "length")
        complaint = complaint_in(payload)
        if _may_be_mended(error, complaint) and (
            revision != self.dialect.revision or self.dialect.adapt(complaint)
        ):
            error.fault = Fault.ADAPTED
        raise error

    def http_error(self, status: int, payload: Any, headers: Mapping[str, str]) -> CallError:
        return classify(status, payload, headers, redact=self._redactor.redact)

    def connection_error(self, error: Exception) -> CallError:
        # These errors' own texts hold the request's or the proxy's address, passwords and all.
        cause = error.message if isinstance(error, aiohttp.ClientResponseError) else error
        if isinstance(error, aiohttp.ConnectionTimeoutError):
            cause = "connecting timed out"
        message = self._redactor.redact(f"{type(error).__name__}: {cause}")
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            advice = "to trust another authority, name its certificate in SSL_CERT_FILE"
            return CallError(Fault.SETTINGS, f"{message}; {advice}")
        if isinstance(error, _NEVER_SENT):
            return CallError(Fault.UNREACHABLE, message)
        return CallError(Fault.RETRY, message, maybe_billed=True)

    async def _with_headers(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        request.headers.update(self._headers)
        return await send(request)


def _may_be_mended(error: CallError, complaint: str) -> bool:
    """Whether a request of another form could succeed."""
    if error.status in (400, 422):
        return error.fault in (Fault.SETTINGS, Fault.REJECTED)
    # OpenAI forbids logprobs, and llama.cpp reports a chat template's refusal as its own failure.
    return error.status in (403, 500, 501) and bool(
        wordings.NO_LOGPROBS.search(complaint) or wordings.NO_SYSTEM_ROLE.search(complaint)
    )


def parse(raw: bytes) -> Any:
    """A body's JSON, or its text if it is none."""
    try:
        return orjson.loads(raw)
    except orjson.JSONDecodeError:
        text = raw.decode(errors="replace")
    try:
        # A paid reply that was cut inside a character, or has -Infinity, is still a reply.
        lenient = json.loads(text, parse_constant=lambda _: -9999.0)
        return orjson.loads(json.dumps(lenient, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return text


def _tls_context() -> ssl.SSLContext:
    """Trusts the system's certificates, and those in SSL_CERT_FILE or SSL_CERT_DIR."""
    if sys.platform == "linux" and ssl.get_default_verify_paths().cafile:
        # truststore would use the same file, but read it for each connection, in some 40 ms.
        return ssl.create_default_context()
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_default_verify_paths()
    return context


def _proxy_for(address: URL) -> str | None:
    """Looked up once: aiohttp's `trust_env` would take two thread hops for every request."""
    proxy = getproxies().get(address.scheme)
    if not proxy or proxy_bypass(f"{address.host}:{address.port}"):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
