"""OpenAI's batches: a file is uploaded, and a batch that carries our tag is made of it."""

import re
from contextlib import suppress
from typing import IO, Any, Literal

import aiohttp

from swapjudge.calls import CallError
from swapjudge.judges.batch_terms import BatchResult, Mark, Status
from swapjudge.judges.batches import BatchApi, rewound

_ENDPOINT = "/v1/chat/completions"
_TAG = "swapjudge"
_CLOCKS_APART = 600  # seconds, between the provider's own servers
_STAGES: dict[str, Literal["validating", "cancelling", "ended"]] = {
    "validating": "validating",
    "cancelling": "cancelling",
    "completed": "ended",
    "failed": "ended",
    "expired": "ended",
    "cancelled": "ended",
}
_NOT_THE_CALLS_FAULT = re.compile(r"timeout|server|internal")


class OpenAIBatches(BatchApi):
    """OpenAI's batch API, which takes the requests as an uploaded file."""

    path = "batches"
    cursor = "after"
    most_calls = 50_000
    most_bytes = 200_000_000
    framing = (b"", b"\n", b"\n")
    rate_limit = (2000, 3600.0)

    def request(self, custom_id: str, body: dict[str, Any]) -> dict[str, Any]:
        return {"custom_id": custom_id, "method": "POST", "url": _ENDPOINT, "body": body}

    async def prepare(self, file: IO[bytes]) -> Mark:
        async def upload() -> Mark:
            content, size = rewound(file)
            with content:
                form = aiohttp.FormData({"purpose": "batch"})
                form.add_field("file", content, filename="swapjudge.jsonl")
                return await self._ask("POST", "files", _mark, size, data=form)

        await self._limiter.acquire()  # here, so that the wait is over before the batch is noted
        return await self._retried(upload)

    async def create(self, file: IO[bytes], mark: Mark, tag: str) -> Status:
        body = {
            "input_file_id": mark.id,
            "endpoint": _ENDPOINT,
            "completion_window": "24h",
            "metadata": {_TAG: tag},
        }
        return await self._ask("POST", self.path, self._status, json=body)

    async def is_ours(self, status: Status, mark: Mark, tag: str, size: int) -> bool:
        return status.tag == tag or status.input_file == mark.id

    async def tidy(self, status: Status) -> None:
        with suppress(CallError):
            await self._ask("DELETE", f"files/{status.input_file}", bool)

    def _status(self, payload: Any) -> Status:
        counts = payload.get("request_counts") or {}
        files = [payload.get("output_file_id"), payload.get("error_file_id")]
        errors = (payload.get("errors") or {}).get("data") or ["the batch failed"]
        return Status(
            id=str(payload["id"]),
            created=float(payload["created_at"]),
            size=int(counts.get("total") or 0),
            stage=_STAGES.get(payload["status"], "running"),
            succeeded=int(counts.get("completed") or 0),
            results=[f"files/{file}/content" for file in files if file],
            cancelled=payload["status"] in ("cancelling", "cancelled"),
            tag=(payload.get("metadata") or {}).get(_TAG),
            input_file=payload.get("input_file_id"),
            refusal={"error": errors[0]} if payload["status"] == "failed" else None,
        )

    def _item(self, line: Any) -> BatchResult:
        custom_id = str(line["custom_id"])
        if response := line.get("response"):
            return BatchResult(custom_id, int(response["status_code"]), response.get("body"))
        code = str(line["error"].get("code"))
        if code.startswith("batch_"):
            return BatchResult(custom_id, None)
        return BatchResult(custom_id, 500 if _NOT_THE_CALLS_FAULT.search(code) else 400, line)


def _mark(uploaded: Any) -> Mark:
    return Mark(float(uploaded["created_at"]) - _CLOCKS_APART, str(uploaded["id"]))
