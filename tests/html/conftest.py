"""Headless Chromium, driven over its own debugging socket on loopback."""

import asyncio
import itertools
import os
import shutil
import subprocess

import aiohttp
import pytest
from support import wait_until

_PROGRAM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "chrome"])), None)
_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-port=0",
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]


class Tab:
    def __init__(self, runner, socket):
        self._runner, self._socket = runner, socket
        self._numbers = itertools.count()
        self._session = {}
        self._events = []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")

    def send(self, method, **params):
        number = next(self._numbers)
        command = {"id": number, "method": method, "params": params, **self._session}
        self._runner.run(self._socket.send_json(command))
        while (message := self._receive()).get("id") != number:
            pass
        assert "error" not in message, message
        return message["result"]

    def _receive(self):
        message = self._runner.run(self._socket.receive_json(timeout=120))
        self._events.append(message)
        return message

    def events(self, *methods):
        return [event["params"] for event in self._events if event.get("method") in methods]

    def open(self, path, address="", *, width=1000, scheme="light"):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.send("Emulation.setEmulatedMedia", features=features)
        if address:  # or the same page would not be loaded again
            self.go("about:blank")
        self.go(path.as_uri() + address)

    def go(self, url):
        self._events.clear()
        self.send("Page.navigate", url=url)
        while not self.events("Page.loadEventFired"):
            self._receive()

    def back(self):
        """To another page."""
        history = self.send("Page.getNavigationHistory")
        self._events.clear()
        entry = history["entries"][history["currentIndex"] - 1]
        self.send("Page.navigateToHistoryEntry", entryId=entry["id"])
        while not self.events("Page.frameStoppedLoading"):
            self._receive()

    def value(self, expression):
        """Once the events that are queued, such as a row's opening, have been handled."""
        later = f"new Promise(go => setTimeout(go)).then(() => {expression})"
        reply = self.send(
            "Runtime.evaluate", expression=later, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent)")

    def type(self, selector, text):
        self.value(f"document.querySelector({selector!r}).focus()")
        self.send("Input.insertText", text=text)

    def choose(self, selector, value):
        self.value(
            f"{{ const e = document.querySelector({selector!r}); e.value = {value!r};"
            "e.dispatchEvent(new Event('input')) }"
        )

    def press_enter(self):
        for kind, text in (("keyDown", "\r"), ("keyUp", "")):
            key = {"key": "Enter", "windowsVirtualKeyCode": 13, "text": text}
            self.send("Input.dispatchKeyEvent", type=kind, **key)


@pytest.fixture(scope="session")
def tab(tmp_path_factory):
    if _PROGRAM is None:
        pytest.skip("Chromium is not on the PATH")
    profile = tmp_path_factory.mktemp("chromium")
    command = [_PROGRAM, *_FLAGS, f"--user-data-dir={profile}"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    address = profile / "DevToolsActivePort"

    async def connect(port, path):
        session = aiohttp.ClientSession()
        return session, await session.ws_connect(f"ws://127.0.0.1:{port}{path}", max_msg_size=0)

    try:
        wait_until(lambda: address.exists() and len(address.read_text().split()) == 2)
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            session, socket = runner.run(connect(*address.read_text().split()))
            try:
                yield Tab(runner, socket)
            finally:
                runner.run(session.close())
    finally:
        process.terminate()
        process.wait()
