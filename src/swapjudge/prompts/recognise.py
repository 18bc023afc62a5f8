"""How replies are read that were asked for elsewhere, with a prompt that is not known."""

from collections.abc import Sequence

from swapjudge.calls import Reply, Verdict
from swapjudge.prompts.forms import FormName
from swapjudge.prompts.reading import Reader
from swapjudge.prompts.spec import PromptSpec


def reading_only(
    name: str, verdict: FormName = "brackets", pattern: str | None = None
) -> PromptSpec:
    template = "{{ prompt }}\n{{ first }}\n{{ second }}"  # never sent
    return PromptSpec(name=name, template=template, verdict=verdict, pattern=pattern)


BARE = reading_only(
    "a bare first, second, tie or A>B", pattern=r"(?i)\A(first|second|tie|[AB][<=>]{1,2}[AB])\Z"
)
KNOWN = (
    reading_only("[[A]], [[B]] or [[C]]"),
    reading_only("[[A>>B]] to [[B>>A]]", "graded"),
    reading_only("[A>>B] to [B>>A]", pattern=r"\[?\[([AB][<=>]{1,2}[AB])\]\]?"),
    reading_only("WINNAAR: KANDIDAAT_1 or _2", "dutch"),
    reading_only('JSON with a "winner"', "json"),
    reading_only("[RESULT] A or B", pattern=r"\[RESULT\]:? *(?:Response )?([AB])\b"),
    BARE,
    reading_only("a bare A, B or C", "token"),
    reading_only("Output (a) or Output (b)", pattern=r"Output \((?:(?P<first>a)|(?P<second>b))\)"),
)
"""The least like ordinary prose come first."""


def recognised(replies: Sequence[Reply]) -> PromptSpec:
    """The first form that reads at least half as many replies as the one that reads most."""
    readers = [Reader(spec.form_read()) for spec in KNOWN]
    read = [sum(not reader.read(reply, 2).problem for reply in replies) for reader in readers]
    return next(spec for spec, count in zip(KNOWN, read, strict=True) if 2 * count >= max(read))


def bare_reply(verdict: Verdict | None) -> Reply:
    """The reply that `BARE` reads as this verdict."""
    if verdict is None:
        return Reply("no verdict was recorded")
    words = ("A>>B", "B>>A") if verdict.strong else ("first", "second")
    reply = Reply("tie" if verdict.option is None else words[verdict.option])
    if verdict.probability is not None:
        reply.probabilities = {"A": verdict.probability, "B": 1 - verdict.probability}
    return reply
