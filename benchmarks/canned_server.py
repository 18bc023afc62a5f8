"""A chat completions server that gives one reply to everything, so that it is never the bottleneck.

    python canned_server.py LATENCY [REPLY_BYTES]

It prints its URL. GET returns the calls since the last GET, with the first request's and the last
reply's times.
"""

import asyncio
import json
import re
import sys
import time

import uvloop

REPLY = {
    "id": "canned",
    "object": "chat.completion",
    "created": 0,
    "model": "canned",
    "choices": [
        {
            "index": 0,
            "finish_reason": "stop",
            "message": {"role": "assistant", "content": "The first is more exact. " * 8 + "[[A]]"},
        }
    ],
    "usage": {"prompt_tokens": 750, "completion_tokens": 52, "total_tokens": 802},
}
LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
# Curator starts with an empty request, to look for limit headers. It must not start the clock.
SMALLEST_CALL = 64


def response(payload):
    body = json.dumps(payload).encode()
    head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return head.encode() + b"\r\n\r\n" + body


class Connection(asyncio.Protocol):
    canned = response(REPLY)
    latency = 0.0
    calls = size = 0
    first = last = None

    def connection_made(self, transport):
        self.transport, self.buffer = transport, b""

    def data_received(self, data):
        self.buffer += data
        if (end := self.buffer.find(b"\r\n\r\n")) < 0:
            return
        if self.buffer.startswith(b"GET"):
            self.report()
        elif len(self.buffer) >= end + 4 + (size := int(LENGTH.search(self.buffer, 0, end)[1])):
            self.buffer = b""
            if size < SMALLEST_CALL:
                self.transport.write(self.canned)
                return
            Connection.first = Connection.first or time.time()
            Connection.size += size
            asyncio.get_running_loop().call_later(self.latency, self.reply)

    def reply(self):
        if not self.transport.is_closing():
            self.transport.write(self.canned)
            Connection.calls += 1
            Connection.last = time.time()

    def report(self):
        names = ("calls", "size", "first", "last")
        self.transport.write(response({name: getattr(Connection, name) for name in names}))
        self.transport.close()
        Connection.calls = Connection.size = 0
        Connection.first = Connection.last = None


async def serve():
    Connection.latency = float(sys.argv[1])
    if size := int(sys.argv[2] if sys.argv[2:] else 0):
        line = "The pull of the moon is split into waves whose periods are known.\n"
        REPLY["choices"][0]["message"]["content"] = (line * size)[:size]
        Connection.canned = response(REPLY)
    server = await asyncio.get_running_loop().create_server(
        Connection, "127.0.0.1", 0, backlog=4096
    )
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(serve())
