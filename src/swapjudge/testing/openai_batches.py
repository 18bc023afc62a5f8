"""OpenAI's files and batches."""

import time
from typing import Any

from aiohttp import web

from swapjudge.testing.batches import DAY, Batch, BatchApi, Batches, item_body, listing
from swapjudge.testing.exchange import Json, Refused
from swapjudge.testing.openai import OpenAI
from swapjudge.testing.wire import Route, parse

_ENDPOINT = "/v1/chat/completions"
_MAX_REQUESTS = 50_000
_MAX_BYTES = 200_000_000
_MAX_METADATA = 16


class OpenAIBatches(BatchApi):
    """Serves the endpoints for files, and for the batches that are made from them."""

    dialect = OpenAI()

    def __init__(self, batches: Batches) -> None:
        super().__init__(batches)
        self._files: dict[str, bytes] = {}
        self._files_made = 0

    def routes(self) -> list[Route]:
        return [
            Route("POST", "/v1/files", self._upload, "upload", "uploaded"),
            Route("GET", "/v1/files/{id}/content", self._download, "download"),
            Route("DELETE", "/v1/files/{id}", self._delete, "delete"),
            Route("POST", "/v1/batches", self._create, "create", "created"),
            Route("GET", "/v1/batches", self._list, "list"),
            Route("GET", "/v1/batches/{id}", self._poll, "poll"),
            Route("POST", "/v1/batches/{id}/cancel", self._cancel, "cancel"),
        ]

    def _store(self, content: bytes) -> str:
        self._files_made += 1
        file_id = f"file-{self._files_made:06}"
        self._files[file_id] = content
        return file_id

    def _content(self, file_id: str) -> bytes:
        if file_id not in self._files:
            raise Refused(self.dialect.error(404, f"No such File object: {file_id}", "id"))
        return self._files[file_id]

    def _upload(self, http: web.Request, form: Any) -> Json:
        file = None if isinstance(form, bytes) else form.get("file")
        if not isinstance(file, web.FileField):
            raise self.dialect.invalid("A multipart form with a 'file' is required.", "file")
        with file.file:
            content = file.file.read()
        if form.get("purpose") != "batch":
            raise self.dialect.invalid("'purpose' must be 'batch'.", "purpose")
        if len(content) > (most := self._settings.batch_max_bytes or _MAX_BYTES):
            raise Refused(self.dialect.error(413, f"The file is larger than {most} bytes."))
        return {
            "id": self._store(content),
            "object": "file",
            "bytes": len(content),
            "created_at": int(time.time()),
            "filename": file.filename,
            "purpose": "batch",
            "status": "processed",
        }

    def _download(self, http: web.Request, raw: bytes) -> bytes:
        return self._content(http.match_info["id"])

    def _delete(self, http: web.Request, raw: bytes) -> Json:
        file_id = http.match_info["id"]
        self._content(file_id)
        del self._files[file_id]
        return {"id": file_id, "object": "file", "deleted": True}

    def _create(self, http: web.Request, raw: bytes) -> Json:
        body = parse(raw)
        self.dialect.require(body, input_file_id=str)
        for name, value in (("endpoint", _ENDPOINT), ("completion_window", "24h")):
            if body.get(name) != value:
                raise self.dialect.invalid(f"'{name}' must be '{value}'.", name)
        if not _is_metadata(body.get("metadata") or {}):
            message = (
                f"'metadata' takes {_MAX_METADATA} strings of 512 characters, with keys of 64."
            )
            raise self.dialect.invalid(message, "metadata")
        lines = [parse(line) for line in self._content(body["input_file_id"]).splitlines()]
        problem = _problem_in(lines, self._settings.batch_max_requests or _MAX_REQUESTS)
        load = 0 if problem else sum(self._prompt_tokens(line["body"], http) for line in lines)
        if not problem and not self._has_room(load):
            problem = _problem("token_limit_exceeded", "Enqueued token limit reached.")
        requests = [] if problem else [(line["custom_id"], line["body"]) for line in lines]
        batch = self._add("batch", http.headers, requests, load)
        batch.details = {"input_file_id": body["input_file_id"], "metadata": body.get("metadata")}
        # The file is validated after the batch is created, so a failure shows only in a poll.
        shown = self._show(batch) | {"status": "validating", "in_progress_at": None}
        if problem:
            batch.details["errors"] = {"object": "list", "data": [problem]}
            batch.end("failed")
        return shown

    def _prompt_tokens(self, body: Json, http: web.Request) -> int:
        try:
            request = self.dialect.read(body, http.headers, self._settings)
        except Refused:
            return 0
        return self._batches.service.bill.input_tokens(request)

    def _poll(self, http: web.Request, raw: bytes) -> Json:
        return self._show(self._find(http.match_info["id"]))

    def _cancel(self, http: web.Request, raw: bytes) -> Json:
        batch = self._find(http.match_info["id"])
        if batch.ending:
            message = f"Cannot cancel a batch with status '{batch.ending}'."
            raise Refused(self.dialect.error(409, message))
        batch.cancel()
        return self._show(batch)

    def _list(self, http: web.Request, raw: bytes) -> Json:
        limit = self._page_size(http.query, 100)
        batches = self._newest_first(http.query.get("after"))
        page = [self._show(batch) for batch in batches[:limit]]
        return {"object": "list", **listing(page, len(batches) > limit)}

    def _show(self, batch: Batch) -> Json:
        if batch.ending and "output_file_id" not in batch.details:
            self._write_results(batch)
        succeeded = batch.succeeded
        settled = batch.size if batch.ending else len(batch.finished)
        times = {
            "created_at": batch.created,
            "in_progress_at": None if batch.ending == "failed" else batch.created,
            "expires_at": batch.created + DAY,
            "cancelling_at": batch.cancel_asked,
        }
        for ending in ("completed", "failed", "expired", "cancelled"):
            times[f"{ending}_at"] = batch.ended if batch.ending == ending else None
        return {
            "id": batch.id,
            "object": "batch",
            "endpoint": _ENDPOINT,
            "completion_window": "24h",
            "status": batch.ending or ("cancelling" if batch.cancel_asked else "in_progress"),
            "request_counts": {
                "total": batch.size,
                "completed": succeeded,
                "failed": settled - succeeded,
            },
            "errors": None,
            "output_file_id": None,
            "error_file_id": None,
            **{name: moment and int(moment) for name, moment in times.items()},
            **batch.details,
        }

    def _write_results(self, batch: Batch) -> None:
        def line(custom_id: str, response: Json | None, error: Json | None) -> Json:
            line_id = f"{batch.id}_{custom_id}"
            return {"id": line_id, "custom_id": custom_id, "response": response, "error": error}

        unfinished = {"code": f"batch_{batch.ending}", "message": f"The batch was {batch.ending}."}
        errors = [line(custom_id, None, unfinished) for custom_id, _ in batch.waiting]
        output: list[Json] = []
        for custom_id, response in batch.finished:
            status, body = response.status, item_body(response)
            shown = {"status_code": status, "request_id": f"req_{custom_id}", "body": body}
            (output if status == 200 else errors).append(line(custom_id, shown, None))
        for name, lines in (("output_file_id", output), ("error_file_id", errors)):
            batch.details[name] = self._store(batch.as_jsonl(lines)) if lines else None


def _is_metadata(metadata: Any) -> bool:
    return (
        isinstance(metadata, dict)
        and len(metadata) <= _MAX_METADATA
        and all(
            len(key) <= 64 and isinstance(value, str) and len(value) <= 512
            for key, value in metadata.items()
        )
    )


def _problem(code: str, message: str, line: int | None = None) -> Json:
    return {"code": code, "message": message, "param": None, "line": line}


def _problem_in(lines: list[Any], most: int) -> Json | None:
    if not lines:
        return _problem("empty_file", "The input file is empty.")
    if len(lines) > most:
        return _problem("too_many_tasks", f"A batch holds at most {most} requests.")
    seen = set()
    for number, line in enumerate(lines, 1):
        match line:
            case {"custom_id": str(custom_id), "method": "POST", "url": url, "body": dict(body)}:
                if url != _ENDPOINT:
                    return _problem("invalid_url", f"The url must be {_ENDPOINT}.", number)
                if custom_id in seen:
                    return _problem("duplicate_custom_id", "The custom_id is not unique.", number)
                if body.get("model") != lines[0]["body"].get("model"):
                    return _problem("mismatched_model", "A batch takes one model.", number)
                seen.add(custom_id)
            case _:
                return _problem("invalid_json_line", "The line is not a request.", number)
    return None
