"""A run's texts and calls, as the cards that a row of the page shows."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from swapjudge.calls import Failure
from swapjudge.errors import SettingsError
from swapjudge.pairs import Text
from swapjudge.report.html.rows import Card, Section
from swapjudge.report.text import name, percent, plain
from swapjudge.store.replies import ReplyIndex
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import ABSENT

BY_POSITION = "A reply names answers by position: its A is whichever was shown first."


def stored_text(stored: StoredRun, digest: bytes) -> Text | None:
    """The figures need no text, so a lost one must not cost the report."""
    if digest != ABSENT:
        with suppress(SettingsError):
            text: Text = stored.texts.get(digest)
            return text
    return None


def context_sections(
    stored: StoredRun, reference: bytes, shown: Iterable[tuple[str, bytes]]
) -> list[Section]:
    """The reference, and the columns that the judge was shown, where a row has them."""
    texts = [("Reference", reference), *((f"Shown to the judge: {name(c)}", t) for c, t in shown)]
    return [Section([Card(title, stored_text(stored, t))]) for title, t in texts if t != ABSENT]


class CallCards:
    """Gives each of these calls its verdict in words, and its raw reply."""

    def __init__(self, stored: StoredRun, keys: Iterable[bytes]) -> None:
        self._ledger = stored.ledger
        self._index = ReplyIndex(stored.folder, keys)

    def card(self, title: str, key: bytes, picks: Sequence[str]) -> Card:
        """`picks` words the choice of each position."""
        state = self._ledger.states.get(key)
        if state is None:
            return Card(title, False, "No reply yet")
        if isinstance(state, Failure):
            return Card(title, False, "The call failed", plain(state.message))
        text = self._index.deciding_text(key, self._ledger, len(picks))
        verdict = "Called a tie" if state.tie else "No verdict"
        if state.option is not None:
            verdict = f"Picked {picks[state.option]}" + ", as much better" * state.strong
        chance = "" if state.probability is None else f"{percent(state.probability)} for the first"
        return Card(title, text, verdict, state.problem or chance)

    def of_two(self, title: str, key: bytes, shown: Sequence[str]) -> Card:
        """`shown` names the two answers, in the order that the judge saw them."""
        picks = f"the first: {shown[0]}", f"the second: {shown[1]}"
        return self.card(f"{title}: {shown[0]} shown first", key, picks)
