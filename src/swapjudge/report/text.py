"""Figures and users' text as words that are safe to show."""

import unicodedata

from swapjudge.stats.estimates import Estimate

MISSING = "-"
_NAME_LENGTH = 60
_ACTIVE = {"Cc", "Cf", "Cs", "Zl", "Zp"}  # controls, direction marks, surrogates, line breaks
_JOINERS = "\u200c\u200d"  # part of the spelling of Persian, Indic scripts and emoji


def plain(text: str, limit: int = 600) -> str:
    """One line of at most `limit` characters, none of which acts on a terminal."""
    line = " ".join(text[: 4 * limit].split())
    if not line.isprintable():
        line = "".join(map(_visible, line))
    if len(line) <= limit:
        return line
    # Model names often differ only at their end.
    tail = limit // 3
    return f"{line[: limit - tail - 3]}...{line[-tail:]}"


def _visible(character: str) -> str:
    active = unicodedata.category(character) in _ACTIVE and character not in _JOINERS
    return ascii(character)[1:-1] if active else character


def name(text: str | None) -> str:
    return "(none)" if text is None else plain(text, _NAME_LENGTH)


def names(texts: list[str], shown: int = 3) -> str:
    listed = [name(text) for text in texts[:shown]]
    if len(texts) > shown:
        listed.append(f"{len(texts) - shown:,} more")
    return " and ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def percent(share: float) -> str:
    return f"{share:.1%}"


def against(share: float, threshold: float) -> str:
    """A share with enough digits to tell it from a threshold that it misses."""
    digits = next((d for d in range(1, 6) if f"{share:.{d}%}" != f"{threshold:.{d}%}"), 1)
    return f"{share:.{digits}%}"


def round_percent(share: float) -> str:
    return f"{100 * share:g}%"


def point(estimate: Estimate | None) -> str:
    return MISSING if estimate is None else percent(estimate.value)


def span(estimate: Estimate | None) -> str:
    return MISSING if estimate is None else f"{100 * estimate.low:.1f}-{percent(estimate.high)}"


def rate(estimate: Estimate | None) -> str:
    return MISSING if estimate is None else f"{point(estimate)} ({span(estimate)})"


def rate_in_full(estimate: Estimate) -> str:
    return f"{point(estimate)} (95% interval {percent(estimate.low)} to {percent(estimate.high)})"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 or usd == 0 else f"${usd:.4f}"
