"""Tells a model's reasoning from what it then says, by the marks that models put around it."""

import re
from functools import cache

_WORDS = r"think(?:ing)?|thoughts?|reasoning"
# With a maker's prefix or suffix, as in <seed:think>, <longcat_think> and <think:opensource>.
_NAME = rf"(?:[a-z]{{1,16}}[:_|])?(?<!no_)(?:{_WORDS})(?::\w{{1,16}}|_process|_steps)?"
_HEADER_REST = r"(?:(?:[^<\n]|<\|constrain\|>){0,80}<\|message\|>)?"

# A tag is closed by a tag; a channel is not, since reasoning may quote one from an answer.
_OPENS_TAG = (
    rf"<\|?(?:{_NAME})(?: [^<>\n]{{0,80}}+(?<!/))?\|?>",  # DeepSeek, Qwen, EXAONE, Solar and most
    rf"<\|(?:\w+:)?(?:start|begin)_(?:of_)?(?:{_WORDS})[\w:]{{0,16}}\|>",  # Cohere, PLaMo
    r"\u25c1think\u25b7",  # Kimi
    r"<\|open\|>think<\|sep\|>",  # Kimi K3
    r"(?-i:\[THINK\])",  # Magistral
    r"<\|inner_prefix\|>",  # Apertus
    r"<unused94>",  # MedGemma
)
_CLOSES_TAG = (
    rf"<(?:\|?/|/\|)(?:{_NAME}) ?\|?>",
    rf"<\|(?:\w+:)?end_(?:of_)?(?:{_WORDS})[\w:]{{0,16}}\|>",
    r"\u25c1/think\u25b7",
    r"<\|close\|>think<\|sep\|>",
    r"(?-i:\[/THINK\])",
    r"<\|inner_suffix\|>",
    r"<unused95>",
)
_OPENS_CHANNEL = (
    r"<\|channel\|>(?! ?final)",  # gpt-oss
    r"\A\s*analysis<\|message\|>",
    r"(?-i:\A\s*analysis(?=[^\W_]|[\[{*]|\s+[A-Z\[])|assistant(?:analysis|commentary))",
    r"<\|channel>(?!final)",  # Gemma 4
    r"<\|content_thinking\|>",  # Inkling
    r"to=self<\|message\|>",  # Muse
    r"\A\s*Here are my reasoning steps:(?=(?s:.*)\[BEGIN FINAL RESPONSE\])",  # Apriel
)
_STARTS_ANSWER = (
    rf"<\|channel\|> ?final{_HEADER_REST}",
    r"(?-i:assistantfinal|(?<=[.\]]) ?assistant\s+final\b)",  # gpt-oss without its special tokens
    r"<channel\|>|<\|channel>final",
    r"<\|content(?:_text)?\|>",
    r"to=user<\|message\|>",
    r"<\|open\|>response<\|sep\|>",
    r"<\|(?:START_RESPONSE|START_TEXT|begin_of_solution)\|>",
    r"(?-i:\[BEGIN FINAL RESPONSE\])",
    r"\A\s*Here(?: is|'s) my thought process:(?s:.*?)Here(?: is|'s) my response:",  # Granite
)
_ENDS_MESSAGE = (r"<\|(?:end|eom|end_message)\|>",)
_FRAMING = (
    r"<\|(?:start|begin)\|>(?:assistant ?)?",
    r"<\|(?:return|eot|message_model|END_RESPONSE|END_TEXT|end_of_solution)\|>",
    r"<\|close\|>(?:response|message)<\|sep\|>",
    r"(?-i:\[END FINAL RESPONSE\])",
)
_MARKS: dict[str, tuple[str, ...]] = {
    "opens_tag": _OPENS_TAG,
    "closes_tag": _CLOSES_TAG,
    "opens_channel": _OPENS_CHANNEL,
    "starts_answer": _STARTS_ANSWER,
    "ends_message": _ENDS_MESSAGE,
    "framing": _FRAMING,
}
# An answer may hold these as its own words. A judge's verdict among them is still in doubt.
_PLAIN_TAGS = "reason|analysis|reflection|scratchpad|scratch_pad|inner_monologue"
_DOUBTFUL_MARKS: dict[str, tuple[str, ...]] = {
    "opens_tag": (
        rf"<(?:{_PLAIN_TAGS})>|\A\s*\[(?:{_WORDS})\]",
        r'<details type="reasoning"[^<>]{0,80}>',
        r"(?-i:\[unused16\])",  # Pangu
    ),
    "closes_tag": (rf"</(?:{_PLAIN_TAGS})>|\[/(?:{_WORDS})\]", r"(?-i:\[unused17\])"),
    "opens_channel": (
        r"\A\s*(?:Here(?: is|'s) my thought process:|Here are my reasoning steps:)",
        r"(?-i:\A\s*(?:thought\n|Thinking\.\.\.\n))",  # Gemma 4 without its special tokens; Ollama
    ),
    "starts_answer": (r"(?<=\n)Here(?: is|'s) my response:", r"\.\.\.done thinking\."),
    "ends_message": (r"</details>",),
}
# A mark in quotes, or called a tag, is only being talked about.
_TALKED_ABOUT = re.compile(
    r"(?:[ .\u2026]*</\w+>)?(?: (?:tag|block|section|marker|token)|[`\"'][ .,])", re.IGNORECASE
)
_WITHIN_SENTENCE = re.compile(r"\w </think>(?:[,.;:]| [a-z])")
_TYPE_ARGUMENT = re.compile(r"\w<[A-Z][a-z]")  # as in List<Thought>
OPENINGS = (
    *("analysis", "assistant", "thought\n", "Thinking..."),
    *("Here is my t", "Here's my t", "Here are my r"),
)
"""How reasoning may begin whose mark has no bracket."""
# Every other mark holds one of these. Most texts hold none, and need no search.
_SIGNS = re.compile(r"\[(?:/|THINK|BEGIN|END|unused)")
# By a part that they share or that is quick to find, since each search reads the whole text.
_PLAIN_SIGNS = {
    "<": ("<",),
    "\u25c1": ("\u25c1",),
    "assistant": ("assistantf", "assistanta", "assistant final"),
    ":": (" my response:",),
    "done thinking.": ("done thinking.",),
}


@cache
def _marks(doubtful: bool) -> re.Pattern[str]:
    """A match's group is named for its role and a digit. At one place, the sure marks go first."""
    tables = (_MARKS, _DOUBTFUL_MARKS) if doubtful else (_MARKS,)
    groups = (
        f"(?P<{role}{number}>{'|'.join(marks)})"
        for number, table in enumerate(tables)
        for role, marks in table.items()
    )
    start = r"(?:\A|(?=<[|/]{0,2}\w|\[/?\w\w|\u25c1| ?assistant|to=|Here|\.\.\.d))"  # for speed
    return re.compile(f"{start}(?:{'|'.join(groups)})", re.IGNORECASE)


def without_thinking(text: str, *, doubtful: bool = False) -> str:
    """The text outside reasoning, either of whose marks may be missing.

    With `doubtful`, marks count too that ordinary text could hold.
    """
    marks = _marks_in(text, doubtful) if _may_be_marked(text) else []
    if all(role in ("ends_message", "framing") for _, role in marks):
        return text
    kept: list[str] = []
    start = 0
    opened: str | None = None
    inner: set[str] = set()
    for mark, role in marks:
        if role == "starts_answer":
            kept.clear()
        elif opened is None:
            kept.append(text[start : mark.start()])
            if role == "closes_tag":
                kept.clear()
            elif role.startswith("opens"):
                opened, inner = _name(mark) if role == "opens_tag" else "", set()
                continue
        elif role == "opens_tag":
            inner.add(_name(mark))
            continue
        elif role == "closes_tag":
            if not opened or _name(mark) in inner - {opened}:
                continue
        elif role != "ends_message" or (mark[0] == "</details>" and "details" not in opened):
            continue
        start, opened = mark.end(), None
    return "".join(kept) + (text[start:] if opened is None else "")


def split_thinking(text: str) -> tuple[str, str]:
    """The reasoning that a model's reply opens with, and its answer.

    A mark within the answer stays there, since an answer may be about such marks.
    """
    marks = _marks_in(text, False) if _may_be_marked(text) else []
    if not marks:
        return "", text
    first, role = marks[0]
    before = text[: first.start()]
    if role == "closes_tag":  # the chat template has opened it
        is_quoted = before.count("`") % 2 or (before.strip() and "think" not in _name(first))
        if is_quoted or _WITHIN_SENTENCE.match(text, max(first.start() - 2, 0)):
            return "", text
        return before.strip(), text[first.end() :].strip()
    if before.strip():
        return "", text
    for mark, later in marks if role == "opens_tag" else ():
        if later == "closes_tag" and _name(mark) == _name(first):
            rest = text[mark.end() :].strip()
            if _marks(False).match(rest):  # such as the one that starts the answer
                break
            return text[first.end() : mark.start()].strip(), rest
    said = without_thinking(text)
    if said == text:
        return "", text
    thought = text.rpartition(said.strip())[0] if said.strip() else text
    return _marks(False).sub("", thought or text).strip(), said.strip()


def _marks_in(text: str, doubtful: bool) -> list[tuple[re.Match[str], str]]:
    found = ((mark, str(mark.lastgroup)[:-1]) for mark in _marks(doubtful).finditer(text))
    return [
        (mark, role) for mark, role in found if not (mark.start() and _is_talked_about(mark, role))
    ]


def _may_be_marked(text: str) -> bool:
    for part, signs in _PLAIN_SIGNS.items():
        if part in text and any(sign in text for sign in signs):
            return True
    return text.lstrip().startswith((*OPENINGS, "[")) or bool("[" in text and _SIGNS.search(text))


def _is_talked_about(mark: re.Match[str], role: str) -> bool:
    if _TYPE_ARGUMENT.match(mark.string, mark.start() - 1):
        return True
    found = _TALKED_ABOUT.match(mark.string, mark.end())
    if found and found[0][-2] in "\"'":  # else the quotation mark may open the next text
        return mark.string[mark.start() - 1] == found[0][-2]
    return found is not None and role != "framing"


def _name(mark: re.Match[str]) -> str:
    """The same for a tag's opening and its closing."""
    return re.sub(r"\W|start|begin|end|open|close", "", mark[0].lower())
