"""The HTTP server, on a thread and an event loop of its own."""

import asyncio
import socket
import sys
import threading
import time
from concurrent.futures import Future
from dataclasses import asdict
from functools import partial

from aiohttp import web

from swapjudge.testing.anthropic import Anthropic
from swapjudge.testing.dialect import Dialect
from swapjudge.testing.exchange import Response
from swapjudge.testing.openai import OpenAI
from swapjudge.testing.service import Service
from swapjudge.testing.wire import parse, send

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

HOST = "127.0.0.1"
_BACKLOG = 4096


class Server:
    """One spell of serving, from construction to `stop`."""

    def __init__(self, service: Service, port: int) -> None:
        self._service = service
        self._socket = socket.create_server((HOST, port), backlog=_BACKLOG)
        self.port: int = self._socket.getsockname()[1]
        self._stopping: Future[None] = Future()
        self._thread = threading.Thread(target=self._run, name="simulated provider", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set_result(None)
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _run(self) -> None:
        with self._socket, asyncio.Runner(loop_factory=new_event_loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        app = web.Application(client_max_size=2**30)
        app.router.add_post("/v1/chat/completions", partial(self._complete, OpenAI()))
        app.router.add_post("/v1/messages", partial(self._complete, Anthropic()))
        app.router.add_get("/stats", self._stats)
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
        await runner.setup()
        site = web.SockSite(runner, self._socket, backlog=_BACKLOG)
        await site.start()
        await asyncio.wrap_future(self._stopping)
        await site.stop()
        # An outage does not wait for replies under way. The pause lets connections that were
        # just accepted register, so that they are cut too.
        await asyncio.sleep(0.01)
        for connection in runner.server.connections if runner.server else ():
            if connection.transport:
                connection.transport.abort()
        await runner.cleanup()

    async def _stats(self, http: web.Request) -> web.StreamResponse:
        return await send(http, Response(200, asdict(self._service.bill.stats)), None)

    async def _complete(self, dialect: Dialect, http: web.Request) -> web.StreamResponse:
        body = parse(await http.read())
        stats = self._service.bill.stats
        stats.requests += 1
        stats.first_request = stats.first_request or time.time()
        stats.in_flight += 1
        stats.peak_in_flight = max(stats.peak_in_flight, stats.in_flight)
        try:
            response, delay, fault = self._service.online(dialect, body, http.headers)
            if delay:
                await asyncio.sleep(delay)
            reply = await send(http, response, fault)
            stats.last_reply = time.time()
            return reply
        except Exception as error:
            self._service.errors.append(error)
            raise web.HTTPInternalServerError from error
        finally:
            stats.in_flight -= 1
