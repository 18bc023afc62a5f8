"""Reads calls.jsonl back, whatever befell it. Nothing outside store/ does."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

_RECORD_START = b'{"type":'


def read_journal(path: Path) -> Iterator[dict[str, Any]]:
    """Each line's record, or {} for a damaged line. A last line still being written is skipped."""
    if not path.exists():
        return
    with path.open("rb", buffering=2**20) as file:
        for line in file:
            record = record_in(line)
            if record is not None:
                yield record
            elif line.endswith(b"\n") and line.strip():
                yield {}
                # A power cut can leave a run of zeros with a whole record right behind it.
                if (start := line.rfind(_RECORD_START)) > 0 and (record := record_in(line[start:])):
                    yield record


def record_in(line: bytes) -> dict[str, Any] | None:
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        return None
    return record if isinstance(record, dict) else None
