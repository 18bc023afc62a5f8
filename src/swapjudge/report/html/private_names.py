"""Names of models and judges that hold a path or a server's address, for a page to publish."""

import re
from collections import Counter
from collections.abc import Iterable

from swapjudge.report.text import name, plain

_SERVERS = re.compile(r"(?: at |@)?\b\w+://\S*| at \S+:\d+(?:, \S+:\d+)*")
# From a root, a home, a dot or a drive, perhaps after a provider. OWNER/MODEL is no path.
_FOLDERS = re.compile(r"^([\w-]+/)?(?:~\w*|\.\.?|[A-Za-z]:)?[/\\](?:.*[/\\])?(?=[^/\\])", re.DOTALL)
_CUT_AT = 40  # characters; a warning on ratings shows so many of a name


def public_names(names: Iterable[str]) -> dict[str, str]:
    """From each private name, whole or cut as a sentence may cut it, to what is shown instead."""
    short = {each: _short(each) for each in sorted(set(names))}
    uses, seen = Counter(short.values()), Counter[str]()
    public: dict[str, str] = {}
    for private, shown in short.items():
        if shown == private:
            continue
        seen[shown] += 1
        shown += f" #{seen[shown]}" * (uses[shown] > 1)
        public |= dict.fromkeys((private, name(private), plain(private, _CUT_AT)), shown)
    return public


def _short(private: str) -> str:
    return _FOLDERS.sub(r"\1", _SERVERS.sub("", private)) or "unnamed"
