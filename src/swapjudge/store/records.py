"""The lines of the journal."""

import time
from typing import Any

from swapjudge.calls import CallError, Reply, Usage
from swapjudge.engine.contract import Call

JournalLine = dict[str, Any]


def reserve_record(call: Call) -> JournalLine:
    return {"type": "reserve", "key": call.key.hex(), "usd": call.worst}


def reply_record(call: Call, reply: Reply, *, judge: int, cost: float | None) -> JournalLine:
    usage = reply.usage
    record = {
        "type": "reply",
        "key": call.key.hex(),
        "judge": judge,
        "text": reply.text,
        "finish": reply.finish,
        "usage": usage
        and {
            "input": usage.input,
            "output": usage.output,
            "cache_read": usage.cache_read,
            "cache_write": usage.cache_write,
            "reasoning": usage.reasoning,
        },
        "cost": cost,
        "model": reply.model,
        "max_tokens": call.question.cap,
        "time": int(time.time()),
    }
    if usage is None:
        record["size"] = call.size
    if reply.probabilities:
        record["probabilities"] = reply.probabilities
    if reply.reasoning and not call.question.options:  # a judge's would only swell the journal
        record["reasoning"] = reply.reasoning
    if len(call.question.options) != 2:
        record["options"] = len(call.question.options)
    return record


def reused_record(record: JournalLine, judge: int) -> JournalLine:
    """Another folder's reply, as this one keeps it: at no cost, and with what it cost there."""
    kept = {name: value for name, value in record.items() if name not in ("batch", "margin")}
    return kept | {"judge": judge, "cost": 0.0, "reused": record.get("reused", record.get("cost"))}


def reply_in(record: JournalLine) -> Reply:
    usage = record.get("usage")
    return Reply(
        record["text"],
        record.get("finish", "stop"),
        Usage(**usage) if usage else None,
        record.get("model"),
        record.get("probabilities"),
        None,  # the ledger takes the cost from the line
        record.get("reasoning", ""),
    )


def error_record(key: bytes, error: CallError) -> JournalLine:
    return {
        "type": "error",
        "key": key.hex(),
        "fault": error.fault.value,
        "message": str(error),
        "maybe_billed": error.maybe_billed,
        "time": int(time.time()),
    }


def failure_record(key: bytes, message: str) -> JournalLine:
    return {"type": "failure", "key": key.hex(), "message": message}


def parameters_record(
    judge: int, parameters: dict[str, Any], concessions: list[str]
) -> JournalLine:
    record = {"type": "parameters", "judge": judge, "parameters": parameters}
    return record | {"concessions": concessions}
