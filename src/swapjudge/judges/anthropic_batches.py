"""Anthropic's message batches. They carry no tag, so only their results prove whose they are."""

from contextlib import aclosing
from datetime import datetime
from typing import IO, Any, Literal

from swapjudge.calls import CallError, Fault
from swapjudge.judges.batch_terms import BatchResult, Mark, Status
from swapjudge.judges.batches import BatchApi, rewound

_STAGES: dict[str, Literal["cancelling", "ended"]] = {"canceling": "cancelling", "ended": "ended"}
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}


class AnthropicBatches(BatchApi):
    """Anthropic's batch API, which takes all requests in the one that makes the batch."""

    path = "messages/batches"
    cursor = "after_id"
    most_calls = 100_000
    most_bytes = 256_000_000
    framing = (b'{"requests":[', b",", b"]}")
    rate_limit = (1000, 60.0)  # of its lowest tier
    limits_all_requests = True

    def request(self, custom_id: str, body: dict[str, Any]) -> dict[str, Any]:
        return {"custom_id": custom_id, "params": body}

    async def prepare(self, file: IO[bytes]) -> Mark:
        newest, _ = await self._page({"limit": "1"})
        return Mark(newest[0].created, newest[0].id) if newest else Mark(0.0, "")

    async def create(self, file: IO[bytes], mark: Mark, tag: str) -> Status:
        content, size = rewound(file)
        with content:
            headers = {"Content-Type": "application/json"}
            return await self._ask(
                "POST", self.path, self._status, size, data=content, headers=headers
            )

    async def is_ours(self, status: Status, mark: Mark, tag: str, size: int) -> bool | None:
        if status.size != size:
            return False
        if status.stage != "ended":
            return None

        async def by_its_first_result() -> bool:
            async with aclosing(self._items(status)) as items:
                async for item in items:
                    return item.custom_id.startswith(tag)
            raise CallError(Fault.RETRY, f"the results of {status.id} cannot be read")

        return await self._retried(by_its_first_result)

    def _status(self, payload: Any) -> Status:
        counts = payload["request_counts"]
        return Status(
            id=str(payload["id"]),
            created=datetime.fromisoformat(payload["created_at"]).timestamp(),
            size=sum(counts.values()),
            stage=_STAGES.get(payload["processing_status"], "running"),
            succeeded=int(counts["succeeded"]),
            results=[f"{self.path}/{payload['id']}/results"],
            cancelled=bool(payload.get("cancel_initiated_at")),
        )

    def _item(self, line: Any) -> BatchResult:
        custom_id, result = str(line["custom_id"]), line["result"]
        if result["type"] == "succeeded":
            return BatchResult(custom_id, 200, result["message"])
        if result["type"] != "errored":
            return BatchResult(custom_id, None)
        body = result["error"]
        kind = body.get("error", body).get("type") if isinstance(body, dict) else None
        return BatchResult(custom_id, _STATUS_OF_TYPE.get(str(kind), 500), body)
