"""Decides what becomes of a request, online or in a batch, and bills it."""

import threading
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from swapjudge.testing.bill import Bill
from swapjudge.testing.dialect import Dialect
from swapjudge.testing.exchange import (
    WIRE_FAULTS,
    Completion,
    Fault,
    Refused,
    Request,
    Response,
    Tokens,
    Wording,
    as_bytes,
    draw,
)
from swapjudge.testing.limits import Limits
from swapjudge.testing.settings import Settings
from swapjudge.testing.wording import reply_to

_ONLINE_ONLY = (*WIRE_FAULTS, Fault.GATEWAY_HTML, Fault.ERROR_IN_200, Fault.REDIRECT)


class Outcome(NamedTuple):
    response: Response
    delay: float = 0.0
    fault: Fault | None = None


class Service:
    """Answers one request: with a refusal, a planted fault or the judge's reply."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.bill = Bill(settings)
        self.requests: list[Request] = []
        self.lock = threading.RLock()
        """Held while the books change, since a test's own thread may advance a batch."""
        self.error: Exception | None = None
        self._limits = Limits(settings)
        self._attempts: Counter[str] = Counter()
        self._arrivals = 0

    def online(self, dialect: Dialect, body: Any, headers: Mapping[str, str]) -> Outcome:
        with self.lock:
            try:
                dialect.check_headers(headers, self.settings.api_key)
                request = dialect.read(body, headers, self.settings)
            except Refused as refused:
                self.bill.stats.rejected += 1
                return Outcome(refused.response)
            if not self._limits.rates():
                return self._serve(dialect, request)
            refusal = self._admit(dialect, request)
            self.bill.stats.refused += refusal is not None
            outcome = Outcome(refusal) if refusal else self._serve(dialect, request)
            return outcome._replace(response=self._with_limits(dialect, outcome.response))

    def batched(self, dialect: Dialect, body: Any, headers: Mapping[str, str]) -> Response:
        try:
            request = dialect.read(body, headers, self.settings)
        except Refused as refused:
            return refused.response
        request.in_batch = True
        try:
            return self._serve(dialect, request).response
        except Exception as error:
            return self.crashed(dialect, error)

    def crashed(self, dialect: Dialect, error: Exception) -> Response:
        """Keep an error of a test's own script or hook, for the provider to raise on leaving."""
        self.error = self.error or error
        return dialect.error(500, f"The simulated provider failed: {error!r}")

    def _admit(self, dialect: Dialect, request: Request) -> Response | None:
        demand = dialect.demand(request, self.bill.input_tokens(request))
        if self.settings.tpm and demand["tokens"] > self.settings.tpm:
            return dialect.too_large(demand["tokens"], self.settings.tpm)
        if shortfall := self._limits.shortfall(demand):
            refusal = dialect.rate_limited(*shortfall)
            return refusal if self.settings.retry_after else replace(refusal, headers={})
        self._limits.take(demand)
        return None

    def _with_limits(self, dialect: Dialect, response: Response) -> Response:
        if not self.settings.limit_headers:
            return response
        headers: dict[str, str] = {}
        for level in self._limits.levels():
            headers |= dialect.limit_headers(level)
        return Response(response.status, response.body, {**headers, **response.headers})

    def _serve(self, dialect: Dialect, request: Request) -> Outcome:
        self._note(request)
        action = self._action(request)
        latency = 0.0 if request.in_batch else self.settings.latency
        delay = latency(request) if callable(latency) else latency
        if isinstance(action, Response):
            return Outcome(action, delay)
        fault = action if isinstance(action, Fault) else None
        if fault:
            self.bill.stats.faults += 1
            if request.in_batch and fault in _ONLINE_ONLY:
                fault = Fault.SERVER_ERROR
            if error := dialect.faults.get(fault):
                return Outcome(error, delay)
        completion = self._complete(request, action, delay)
        tokens = completion.tokens
        self.bill.charge(request, tokens)
        if request.api == "anthropic" and not request.in_batch:
            self._limits.take({"tokens": -tokens.cache_read, "output": tokens.output})
        return Outcome(
            Response(200, dialect.reply(request, completion, self.settings)), delay, fault
        )

    def _note(self, request: Request) -> None:
        self._arrivals += 1
        self._attempts[request.key] += 1
        request.number, request.attempt = self._arrivals, self._attempts[request.key]
        request.time = time.time()
        if self.settings.record:
            self.requests.append(request)

    def _action(self, request: Request) -> str | Fault | Response | None:
        settings = self.settings
        if settings.script and (action := settings.script(request)) is not None:
            if not isinstance(action, str | Fault | Response):
                raise TypeError(f"a script returns None, text, a Fault or a Response: {action!r}")
            return action
        if settings.fault_share:
            luck = draw(request._digest, f"fault {settings.fault_seed} {request.attempt}")
            if luck < settings.fault_share:
                return settings.faults[int(luck / settings.fault_share * len(settings.faults))]
        return None

    def _complete(self, request: Request, action: str | Fault | None, delay: float) -> Completion:
        settings = self.settings
        ending: Literal["stop", "length", "refusal", "empty"] = "stop"
        if isinstance(action, str):
            wording = Wording(action)
        elif action is Fault.REFUSAL:
            wording, ending = Wording("I cannot help with that."), "refusal"
        elif action is Fault.EMPTY_CHOICES:
            wording, ending = Wording(""), "empty"
        else:
            wording = reply_to(request, settings.judge)
        planted = settings.reasoning_tokens
        reasoning = planted(request) if callable(planted) else planted
        output = reasoning + self.bill.tokens_in(wording.text)
        if request._cap is not None and output > request._cap:
            output, reasoning = request._cap, min(reasoning, request._cap)
            room = int((output - reasoning) * settings.bytes_per_token)
            wording = Wording(as_bytes(wording.text)[:room].decode(errors="ignore"))
            ending = "length" if ending == "stop" else ending
        read, written = self.bill.use_cache(request, delay)
        tokens = Tokens(self.bill.input_tokens(request), read, written, output, reasoning)
        return Completion(settings.served_model or request.body["model"], wording, ending, tokens)
