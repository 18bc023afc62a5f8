"""Certificates and proxies, on loopback."""

import asyncio
import ssl
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
import trustme
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from swapjudge.calls import CallError, Fault, Question, ReplyForm
from swapjudge.judges import http
from swapjudge.judges.openai import OpenAI

QUESTION = Question([{"role": "user", "content": "?"}], ReplyForm(labels=("A", "B")), "", [], 9)


@pytest.fixture(params=["linux", "darwin"], ids=["openssl", "truststore"])
def authority(request, monkeypatch):
    for name in ("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(http, "sys", SimpleNamespace(platform=request.param))
    return trustme.CA()


@pytest.fixture
def trusted(authority, tmp_path, monkeypatch):
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    return authority


async def ask(authority, name="127.0.0.1"):
    """Whether the key and the header arrived in each of two calls, on a connection each."""

    async def answer(request):
        got = (request.headers.get("authorization"), request.headers.get("x-token"))
        text = str(got == ("Bearer tulip", "gravel"))
        response = web.json_response({"choices": [{"message": {"content": text}}]})
        response.force_close()
        return response

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    server = RawTestServer(answer)
    await server.start_server(ssl=context)
    dialect = OpenAI("m", {}, own_server=False, charges_cache_writes=False)
    judge = http.HttpJudge(dialect, server.make_url("/v1"), "tulip", 60, {"x-token": "gravel"})
    try:
        async with judge.open():
            (text,) = {(await judge.ask(QUESTION)).text for _ in range(2)}
            return text
    finally:
        await server.close()


async def test_an_authority_in_ssl_cert_file_is_trusted_for_its_names_alone(trusted):
    assert await ask(trusted) == "True"
    assert ssl.SSLContext.__module__ == "ssl"
    with pytest.raises(CallError, match="mismatch"):
        await ask(trusted, "localhost")


async def test_an_unknown_authority_stops_the_run_and_the_way_out_is_named(authority):
    with pytest.raises(CallError, match="SSL_CERT_FILE") as raised:
        await ask(authority)
    assert raised.value.fault is Fault.SETTINGS


async def test_a_proxy_sees_neither_key_nor_header(trusted, monkeypatch):
    heads = []

    async def relay(reader, writer):
        with closing(writer), suppress(OSError):
            while chunk := await reader.read(65536):
                writer.write(chunk)

    async def tunnel(reader, writer):
        heads.append((await reader.readuntil(b"\r\n\r\n")).decode())
        port = int(heads[-1].split()[1].rpartition(":")[2])
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(relay(reader, far_writer), relay(far_reader, writer))

    async with await asyncio.start_server(tunnel, "127.0.0.1") as proxy:
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        assert await ask(trusted) == "True"
    assert len(heads) == 2
    assert "tulip" not in str(heads)
    assert "gravel" not in str(heads)
