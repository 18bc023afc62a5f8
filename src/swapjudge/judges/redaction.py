"""Takes secrets out of what a server says, since servers repeat what they were sent."""

import re
from collections.abc import Mapping

from yarl import URL

from swapjudge.calls import Reply

_MASK = "[key]"
# A shorter key is a placeholder, such as "none". A shorter value may be part of any word.
_SHORTEST_KEY, _SHORTEST_VALUE = 8, 3
# A reply is evidence, and a shorter value may be there by chance.
_SHORTEST_IN_REPLY = 12
_PUBLIC_QUERY = ("api-version",)


class Redactor:
    """Masks an endpoint's key, query values and header values, however they were escaped."""

    def __init__(
        self, key: str | None, address: URL, headers: Mapping[str, str], *, public: str
    ) -> None:
        """`public` is no secret even if a header holds it: the model's name."""
        query = address.query.items()
        values = {value or name for name, value in query if name not in _PUBLIC_QUERY}
        values |= set(headers.values())
        # "Bearer KEY" and "session=KEY; other=1" are also quoted in part.
        parts = {key or "", *(part for value in values for part in re.split("[ ;,=]", value))}
        secrets = {value for value in values if len(value) >= _SHORTEST_VALUE}
        secrets |= {part for part in parts if len(part) >= _SHORTEST_KEY}
        ordered = sorted(secrets - {public}, key=len, reverse=True)
        long = [secret for secret in ordered if len(secret) >= _SHORTEST_IN_REPLY]
        self._in_errors, self._in_replies = _pattern(ordered), _pattern(long)
        # No escaping changes letters and digits, and looking for them is quick.
        self._signs = [max(re.split("[^0-9A-Za-z]", secret), key=len) for secret in long]

    def redact(self, text: str) -> str:
        return self._in_errors.sub(_MASK, text)

    def clean(self, reply: Reply) -> None:
        for sign in self._signs:
            if sign in reply.text:
                reply.text = self._in_replies.sub(_MASK, reply.text)
            if sign in reply.reasoning:
                reply.reasoning = self._in_replies.sub(_MASK, reply.reasoning)
            if reply.model and sign in reply.model:
                reply.model = self._in_replies.sub(_MASK, reply.model)


def _pattern(secrets: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(_spellings, secrets)) or "(?!)")


def _spellings(secret: str) -> str:
    spelled = "".join(map(_escapes, secret))
    if len(secret) >= _SHORTEST_KEY:
        return spelled
    return rf"(?:(?<![0-9A-Za-z])|(?<=%3[Dd])){spelled}(?![0-9A-Za-z])"


def _escapes(character: str) -> str:
    """As it is, or escaped once or twice for a URL, JSON or HTML."""
    if character.isascii() and character.isalnum():
        return character
    # A query's plus is read as a space, and a space is written as a plus.
    same = " +" if character in " +" else character
    forms = [r"&#?\w{1,8};"]
    for each in same:
        in_url = "".join(f"%(?:25)?{byte:02x}" for byte in each.encode(errors="replace"))
        forms += (in_url, rf"\\{{1,4}}u{ord(each):04x}", rf"\\{{0,4}}{re.escape(each)}")
    return f"(?i:{'|'.join(forms)})"
