"""The life of a batch, which is the same under both APIs."""

import math
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from swapjudge.testing.dialect import Dialect
from swapjudge.testing.exchange import Json, Refused, Response, as_json
from swapjudge.testing.service import Service
from swapjudge.testing.wire import Route

Ending: TypeAlias = Literal["completed", "failed", "expired", "cancelled"]

DAY = 86_400


@dataclass(slots=True, eq=False)
class Batch:
    """One batch's requests: those that wait, and those that have a response."""

    id: str
    dialect: Dialect
    headers: Mapping[str, str]
    waiting: list[tuple[str, Any]]
    """Each unfinished item's custom id and body."""
    load: int
    """What it takes of the queue quota."""
    details: Json = field(default_factory=dict)
    finished: list[tuple[str, Response]] = field(default_factory=list)
    created: float = field(default_factory=time.time)
    cancel_asked: float | None = None
    ending: Ending | None = None
    ended: float | None = None

    @property
    def size(self) -> int:
        return len(self.waiting) + len(self.finished)

    @property
    def succeeded(self) -> int:
        return sum(response.status == 200 for _, response in self.finished)

    def end(self, ending: Ending) -> None:
        self.ending, self.ended = ending, time.time()

    def cancel(self) -> None:
        self.cancel_asked = self.cancel_asked or time.time()

    def as_jsonl(self, lines: list[Json]) -> bytes:
        random.Random(self.id).shuffle(lines)
        return b"".join(as_json(line) + b"\n" for line in lines)


class Batches:
    """The batches of both APIs, and the work on them."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.by_id: dict[str, Batch] = {}

    def tick(self) -> None:
        """End the batches whose time has come."""
        settings = self.service.settings
        with self.service.lock:
            for batch in self._open():
                due = settings.batch_time
                if batch.cancel_asked:
                    batch.end("cancelled")
                elif due is not None and time.time() >= batch.created + due:
                    self._work(batch, settings.batch_share)
                    batch.end("expired" if batch.waiting else "completed")

    def advance(self, share: float) -> None:
        with self.service.lock:
            for batch in self._open():
                if not batch.cancel_asked:
                    self._work(batch, share)

    def expire(self) -> None:
        with self.service.lock:
            for batch in self._open():
                batch.end("cancelled" if batch.cancel_asked else "expired")

    def _open(self) -> list[Batch]:
        return [batch for batch in self.by_id.values() if not batch.ending]

    def _work(self, batch: Batch, share: float) -> None:
        target = math.floor(batch.size * share + 0.5)
        while batch.waiting and len(batch.finished) < target:
            custom_id, body = batch.waiting.pop()
            response = self.service.batched(batch.dialect, body, batch.headers)
            batch.finished.append((custom_id, response))
        if not batch.waiting:
            batch.end("completed")


class BatchApi(ABC):
    """One provider's batch endpoints, which see only the batches that were made through them."""

    dialect: Dialect

    def __init__(self, batches: Batches) -> None:
        self._batches = batches
        self._settings = batches.service.settings

    @abstractmethod
    def routes(self) -> list[Route]: ...

    def _add(
        self, prefix: str, headers: Mapping[str, str], requests: list[tuple[str, Any]], load: int
    ) -> Batch:
        by_id, stats = self._batches.by_id, self._batches.service.bill.stats
        name = f"{prefix}_{len(by_id) + 1:06}"
        random.Random(len(requests)).shuffle(requests)
        by_id[name] = batch = Batch(name, self.dialect, headers, requests, load)
        stats.batches += 1
        stats.batch_requests += batch.size
        return batch

    def _find(self, batch_id: str) -> Batch:
        batch = self._batches.by_id.get(batch_id)
        if batch is None or batch.dialect is not self.dialect:
            raise Refused(self.dialect.error(404, f"No batch found with id '{batch_id}'."))
        return batch

    def _newest_first(self, after: str | None = None) -> list[Batch]:
        batches = [b for b in reversed(self._batches.by_id.values()) if b.dialect is self.dialect]
        return batches[batches.index(self._find(after)) + 1 :] if after else batches

    def _has_room(self, load: int) -> bool:
        quota = self._settings.batch_queue
        queued = sum(batch.load for batch in self._newest_first() if not batch.ending)
        return quota is None or queued + load <= quota

    def _page_size(self, query: Mapping[str, str], most: int) -> int:
        limit = query.get("limit", "20")
        if not (limit.isdecimal() and 1 <= int(limit) <= most):
            raise self.dialect.invalid(f"limit: must be between 1 and {most}", "limit")
        return int(limit)


def listing(items: list[Json], has_more: bool) -> Json:
    first, last = (items[0]["id"], items[-1]["id"]) if items else (None, None)
    return {"data": items, "first_id": first, "last_id": last, "has_more": has_more}


def item_body(response: Response) -> Any:
    """A scripted response's body as it would stand inside a line of results."""
    body = response.body
    return body.decode(errors="replace") if isinstance(body, bytes) else body
