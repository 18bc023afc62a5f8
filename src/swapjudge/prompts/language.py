"""Which of the verdict tokens in a reply is its verdict.

The rules look at the words around a token and never at which side it names, so mirroring a reply
mirrors its pick. They see a bounded stretch of text each, so time is linear in the reply.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from swapjudge.calls import Verdict

NO_VERDICT = Verdict(problem="no verdict in the reply")
CONFLICT = Verdict(problem="conflicting verdicts, none of them final")
INVALID = Verdict(problem="a verdict that is not one of those asked for")

_REACH = 100
_MAX_TOKENS = 200
_DECOR = " \t\r*_`\"'\u201c\u201d\u2018\u2019#>()[]{}$-"


class Token(NamedTuple):
    start: int
    end: int
    verdict: Verdict


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


# A tag in backticks, or called a tag, is only being talked about.
_THINKING_TAG = _words(
    r"<(/?)(?:think|thinking|thought|reasoning)>"
    r"(?!(?:[ .\u2026]*</\w+>)?(?: (?:tag|block|section|marker)|`[ .,]))"
)
_SENTENCE_BREAK = re.compile(r"[.!?][*_\"')]*\s|\n")
_NOUN = r"(?:(?:answer|assistant|response|option|antwoord)\W+)?"
_FINAL_WORDS = (
    r"\b(?:final (?:verdict|answer|decision|judge?ment|choice)|eindoordeel|definitieve? \w+)"
)
_LINK = rf"(?:\W+(?:is|would be|will be|goes to|for|that|luidt))*\W*{_NOUN}$"
_FINAL = _words(_FINAL_WORDS + _LINK)
_FINAL_LABEL = _words(_FINAL_WORDS + r"(?: is)?\W{0,4}:")
_ANNOUNCED = _words(
    r"\b(?:verdict|winner|decision|conclusion|choice|oordeel|conclusie|(?:better|best) \w+ is"
    rf"|I(?: would| will)? (?:choose|pick|prefer|select)|ik kies){_LINK}"
)
_CONCLUDING = _words(
    r"\b(?:therefore|thus|hence|so|overall|on balance|in conclusion|verdict|dus|daarom|kortom)\b"
)
_WINS = _words(
    r"(?:wins|wint|(?:is|would be) (?:\w+ly |much |far |still )?(?:the |het |de )?"
    r"(?:better|best|winner|preferred|preferable|superior|beter|beste))\b"
    r"(?! (?:at|in|on|for|with|when|regarding|qua|op|\w+ed)\b)"
)
_REJECTED_BEFORE = _words(
    r"(?:\b(?:not|never|niet|geen|rather than|instead of|in plaats van|better than|beter dan"
    r"|superior to|(?:preferred|wins) over|(?:loser|(?:worse|weaker) \w+)(?: is|:)|cannot)|n't)"
    rf"(?: (?:be|choose|pick|say|select))?[ *_`\"']*{_NOUN}$"
)
_REJECTED_AFTER = _words(
    r"(?:if|indien|of (?:kandidaat\w*|gelijkspel)|is (?:\w+ly |much )?(?:worse|inferior|slechter)"
    r"|is (?:not|niet) (?:the )?(?:better|winner|beter)"
    r"|(?:would|could|might|zou)\b[^.!?\n\[]*\b(?:if|had|unless|als|indien))\b"
)
_FAULTED = _words(
    r"(?:is (?:\w+ly )?(?:wrong|incorrect|false|flawed|weaker|fout|onjuist)|fails|loses|verliest"
    r"|(?:has|contains|makes) (?:\w+ ){0,2}(?:errors?|mistakes?|bugs?|flaws?))\b"
)
_WINS_IN_WORDS = _words(rf"\b(?:answer|assistant|response|antwoord) (?-i:([AB])) {_WINS.pattern}")
_QUOTED = _words(
    r"\b(?:says|said|writes|wrote|contains|includes|(?:ends|ending) with|zegt|schrijft|bevat)\b"
    r"[^\"\u201c`.\n]*[\"\u201c`][^\"\u201d`\n]*$"
)
_SECOND_THOUGHTS = _words(r"\b(?:wait|actually|correction|second thoughts?|I mean|wacht|toch)\b")
_QUALIFIED = _words(r"(?:for|on|in|voor)\b")
_ALTERNATIVE = _words(r"\W*(?:(?:or|and|vs|of|en)\W*)?")


def without_thinking(text: str) -> str:
    """The text outside thinking blocks, either of whose tags may be missing."""
    kept: list[str] = []
    start = 0
    opened: re.Match[str] | None = None
    for tag in _THINKING_TAG.finditer(text):
        if not tag[1]:
            opened = opened or tag
            continue
        if opened:
            kept.append(text[start : opened.start()])
        else:
            kept.clear()
        start, opened = tag.end(), None
    return "".join(kept) + text[start : opened.start() if opened else None]


def decide(text: str, tokens: Sequence[Token]) -> Verdict:
    """The explicit final verdict, else the only one, else a problem."""
    # Of a flood of tokens, the early ones can only contest: one of each kind will do.
    early = {token.verdict: token for token in tokens[:-_MAX_TOKENS]}
    tokens = [*sorted(early.values()), *tokens[-_MAX_TOKENS:]]
    meant = [token for token in tokens if not _is_rejected(text, token)]
    valid = [token for token in meant if token.verdict is not INVALID]
    end = valid[-1].end if valid else 0
    if any(token.start >= end and _is_explicit(text, token) for token in meant):
        return INVALID
    if not valid or _FINAL_LABEL.search(text, end):
        return NO_VERDICT
    for token in reversed(valid):
        if _is_explicit(text, token):
            return CONFLICT if _is_contested(text, token, valid) else token.verdict
    alone = [token for token in valid if _has_own_line(text, token)]
    heads_reply = alone and not text[: alone[0].start].strip(_DECOR + "\n")
    if heads_reply and not _SECOND_THOUGHTS.search(text):
        valid = alone
    elif any(_is_only_mentioned(text, token) for token in valid):
        return NO_VERDICT if len(valid) == 1 else CONFLICT
    if len({token.verdict.option for token in valid}) > 1:
        return CONFLICT
    return min((token.verdict for token in valid), key=lambda verdict: verdict.strong)


def _is_contested(text: str, chosen: Token, tokens: Sequence[Token]) -> bool:
    rivals = [token for token in tokens if token.verdict.option != chosen.verdict.option]
    earlier = [token for token in rivals if token.start < chosen.start]
    later = rivals[len(earlier) :]
    if earlier and _ALTERNATIVE.fullmatch(text, earlier[-1].end, chosen.start):
        return True
    if later and (
        _ALTERNATIVE.fullmatch(text, chosen.end, later[0].start)
        or _QUALIFIED.match(_after(text, chosen.end))
        or _SECOND_THOUGHTS.search(text, chosen.end, later[-1].start)
    ):
        return True
    return not _is_final(text, chosen) and any(_is_final(text, token) for token in earlier)


def _is_only_mentioned(text: str, token: Token) -> bool:
    """Found at fault, or followed by words in which another answer wins."""
    if _FAULTED.match(_after(text, token.end)):
        return True
    named = _WINS_IN_WORDS.search(text, token.end, token.end + 2 * _REACH)
    return named is not None and "AB".index(named[1]) != token.verdict.option


def _before(text: str, start: int) -> str:
    return text[max(start - _REACH, 0) : start]


def _after(text: str, end: int) -> str:
    return text[end : end + _REACH].lstrip(_DECOR)


def _is_rejected(text: str, token: Token) -> bool:
    """Denied, beaten in a comparison, conditional, quoted from an answer, or a heading."""
    before = _before(text, token.start)
    return bool(
        _REJECTED_BEFORE.search(before[-40:])
        or _REJECTED_AFTER.match(_after(text, token.end))
        or _QUOTED.search(before)
        or (before.endswith("# ") and text.startswith(":", token.end))
    )


def _is_final(text: str, token: Token) -> bool:
    return bool(_FINAL.search(_before(text, token.start)))


def _is_explicit(text: str, token: Token) -> bool:
    """Announced as the verdict, said to win, or closing the reply as its conclusion."""
    before, after = _before(text, token.start), _after(text, token.end)
    if _WINS.match(after) or _is_final(text, token) or _ANNOUNCED.search(before):
        return True
    if after.strip(_DECOR + ".!\n") or len(text) > token.end + _REACH:
        return False
    sentence = _SENTENCE_BREAK.split(before)[-1].strip(_DECOR)
    if token.verdict is INVALID or not sentence:
        return not sentence
    return sentence.endswith((":", ",")) and bool(_CONCLUDING.search(sentence))


def _has_own_line(text: str, token: Token) -> bool:
    before = _before(text, token.start).rpartition("\n")[2]
    after = _after(text, token.end).partition("\n")[0]
    return not (before + after).strip(_DECOR + ".")
