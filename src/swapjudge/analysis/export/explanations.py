"""What the judge wrote in each call."""

from swapjudge.calls import Verdict
from swapjudge.prompts.recognise import BARE
from swapjudge.store.replies import ReplyIndex
from swapjudge.store.stored import StoredRun


class Explanations:
    """Reads a reply from the journal only when it is asked for."""

    def __init__(self, stored: StoredRun) -> None:
        self._ledger, self._index = stored.ledger, ReplyIndex(stored.folder)
        self.are_missing = all(judge.prompt == BARE for judge in stored.manifest.judges)
        """The journal holds only a word for each verdict that the source recorded."""

    def of(self, key: str | None, options: int = 2) -> str | None:
        """`key` is as in results.jsonl."""
        name = bytes.fromhex(key or "")
        verdict = self._ledger.states.get(name) if name else None
        if self.are_missing or not isinstance(verdict, Verdict):
            return None
        return self._index.deciding_text(name, self._ledger, options)
