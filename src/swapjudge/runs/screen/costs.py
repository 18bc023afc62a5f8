"""What each call cost, from the journal. The ledger only keeps the sums."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

import orjson

from swapjudge.calls import Usage
from swapjudge.store.records import Record
from swapjudge.store.stored import StoredRun


class CallCosts:
    def __init__(self, stored: StoredRun) -> None:
        self._stored = stored
        self._read = 0
        self._billed: dict[bytes, float] = defaultdict(float)
        self._lost: dict[bytes, float] = defaultdict(float)
        self._reserved: dict[bytes, float] = {}

    def of(self, keys: Collection[bytes]) -> tuple[float, float]:
        """The cost of these calls' replies, and what attempts without a reply may have cost."""
        self._catch_up()
        billed, lost = self._billed.get, self._lost.get
        return sum(billed(key, 0.0) for key in keys), sum(lost(key, 0.0) for key in keys)

    def _catch_up(self) -> None:
        with suppress(FileNotFoundError), self._stored.folder.journal.open("rb") as file:
            file.seek(self._read)
            for line in file:
                if not line.endswith(b"\n"):
                    return
                self._read += len(line)
                # The ledger reports damaged lines.
                with suppress(LookupError, TypeError, ValueError):
                    self._apply(orjson.loads(line))

    def _apply(self, record: Record) -> None:
        kind, key = record["type"], bytes.fromhex(record["key"])
        reserved = self._reserved.pop(key, 0.0)
        if kind == "reserve":
            self._reserved[key] = float(record["usd"])
        if kind == "reply":
            self._billed[key] += self._cost(record)
        elif reserved and (kind == "reserve" or record.get("maybe_billed")):
            self._lost[key] += reserved

    def _cost(self, reply: Record) -> float:
        if reply["cost"] is not None:
            return float(reply["cost"])
        judge = self._stored.manifest.judges[reply["judge"]]
        price = judge.batch_price if "batch" in reply else judge.price
        if price is None:
            return 0.0
        if reply["usage"]:
            return price.cost(Usage(**reply["usage"]))
        return price.worst(reply["size"], reply["max_tokens"])
