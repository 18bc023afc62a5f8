"""Anthropic's message batches."""

import re

from aiohttp import web

from swapjudge.testing.anthropic import Anthropic, timestamp
from swapjudge.testing.batches import DAY, Batch, BatchApi, item_body, listing
from swapjudge.testing.exchange import Json, Refused
from swapjudge.testing.wire import Route, parse

_PATH = "/v1/messages/batches"
_MAX_REQUESTS = 100_000
_MAX_BYTES = 256_000_000
_CUSTOM_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


class AnthropicBatches(BatchApi):
    """Serves the endpoints that make, poll, cancel and download a message batch."""

    dialect = Anthropic()

    def routes(self) -> list[Route]:
        return [
            Route("POST", _PATH, self._create, "create", "created"),
            Route("GET", _PATH, self._list, "list"),
            Route("GET", _PATH + "/{id}", self._poll, "poll"),
            Route("POST", _PATH + "/{id}/cancel", self._cancel, "cancel"),
            Route("GET", _PATH + "/{id}/results", self._download, "download"),
        ]

    def _create(self, http: web.Request, raw: bytes) -> Json:
        dialect = self.dialect
        if len(raw) > (most := self._settings.batch_max_bytes or _MAX_BYTES):
            raise Refused(dialect.error(413, f"The request is larger than {most} bytes"))
        body = parse(raw)
        dialect.require(body, requests=list)
        if len(body["requests"]) > (most := self._settings.batch_max_requests or _MAX_REQUESTS):
            raise dialect.invalid(f"requests: at most {most} are allowed")
        items = {}
        for item in body["requests"]:
            dialect.require(item, custom_id=str, params=dict)
            if item["custom_id"] in items or not _CUSTOM_ID.fullmatch(item["custom_id"]):
                raise dialect.invalid(f"custom_id: must be unique and match {_CUSTOM_ID.pattern}")
            items[item["custom_id"]] = item["params"]
        if not self._has_room(len(items)):
            raise Refused(dialect.error(429, "Too many batch requests in the processing queue"))
        return _show(self._add("msgbatch", http.headers, list(items.items()), len(items)), http)

    def _poll(self, http: web.Request, raw: bytes) -> Json:
        return _show(self._find(http.match_info["id"]), http)

    def _cancel(self, http: web.Request, raw: bytes) -> Json:
        batch = self._find(http.match_info["id"])
        if batch.ending:
            raise self.dialect.invalid(f"Batch {batch.id} has already ended")
        batch.cancel()
        return _show(batch, http)

    def _list(self, http: web.Request, raw: bytes) -> Json:
        limit, before = self._page_size(http.query, 1000), http.query.get("before_id")
        batches = self._newest_first(None if before else http.query.get("after_id"))
        if before:
            batches = batches[: batches.index(self._find(before))]
        page = batches[-limit:] if before else batches[:limit]
        return listing([_show(batch, http) for batch in page], len(batches) > limit)

    def _download(self, http: web.Request, raw: bytes) -> bytes:
        batch = self._find(http.match_info["id"])
        if not batch.ending:
            raise self.dialect.invalid(f"Batch {batch.id} has not ended, and has no results yet")
        results = {custom_id: {"type": _unfinished(batch)} for custom_id, _ in batch.waiting}
        for custom_id, response in batch.finished:
            kind, key = ("succeeded", "message") if response.status == 200 else ("errored", "error")
            results[custom_id] = {"type": kind, key: item_body(response)}
        return batch.as_jsonl([{"custom_id": key, "result": got} for key, got in results.items()])


def _unfinished(batch: Batch) -> str:
    return "canceled" if batch.ending == "cancelled" else "expired"


def _show(batch: Batch, http: web.Request) -> Json:
    counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
    if batch.ending:
        status = "ended"
        counts["succeeded"] = batch.succeeded
        counts["errored"] = len(batch.finished) - counts["succeeded"]
        counts[_unfinished(batch)] = len(batch.waiting)
    else:
        status = "canceling" if batch.cancel_asked else "in_progress"
        counts["processing"] = batch.size
    return {
        "id": batch.id,
        "type": "message_batch",
        "processing_status": status,
        "request_counts": counts,
        "created_at": timestamp(batch.created),
        "expires_at": timestamp(batch.created + DAY),
        "ended_at": batch.ended and timestamp(batch.ended),
        "cancel_initiated_at": batch.cancel_asked and timestamp(batch.cancel_asked),
        "archived_at": None,
        "results_url": batch.ending and f"{http.url.origin()}{_PATH}/{batch.id}/results",
    }
