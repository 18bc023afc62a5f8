"""The answers of a generate run on its page, each with its reasoning or why it is missing."""

from collections.abc import Sequence

import numpy as np

from swapjudge.inputs.generated import ANSWERS_FILE
from swapjudge.jobs.common.cards import stored_text
from swapjudge.jobs.generate.conversations import Conversations
from swapjudge.jobs.generate.row import Status
from swapjudge.report.html.browser import Browser, Option, browser_by_outcome
from swapjudge.report.html.rows import Card, PageRow, Section
from swapjudge.report.text import count, name, plain

_OUTCOMES = {
    "cut_off": Option("Cut off", "flip"),
    "refused": Option("Refused", "bad"),
    "empty": Option("Empty", "bad"),
    "failed": Option("Failed", "bad"),
    "answered": Option("Answered", "agree"),
}
_ELSEWHERE = f"{ANSWERS_FILE} has every answer whole, and results.jsonl the reasoning."


def browser_of_answers(conversations: Conversations, statuses: Sequence[Status]) -> Browser:
    return browser_by_outcome(
        _OUTCOMES,
        statuses,
        [p.stratum for p in conversations.prompts for _ in range(conversations.samples)],
        noun="answer",
        title="The answers, those cut off or missing first",
        describe=lambda numbers: (_row(conversations, number) for number in numbers),
        place=np.array([status == "answered" for status in statuses], dtype=np.int8),
        elsewhere=_ELSEWHERE,
    )


def _row(conversations: Conversations, number: int) -> PageRow:
    stored, row = conversations.stored, conversations.row(number, with_input=False)
    turns = conversations.prompts[number // conversations.samples].turns
    sections = []
    for turn, (key, reasoning) in enumerate(zip(row.keys, row.reasonings, strict=True)):
        if turn:
            sections.append(Section([Card(f"Turn {turn + 1}", stored_text(stored, turns[turn]))]))
        if reasoning:
            sections.append(Section([Card("Reasoning", reasoning)], "", "The reasoning", True))
        if turn < len(row.answers):
            card = Card("Answer", row.answers[turn], "Cut off" * conversations.is_cut_off(key))
        else:  # what a model says as it refuses is the quickest way to see why
            said = conversations.reply(key).decode() if row.status == "refused" else ""
            card = Card("Reply", said or False, "No answer", plain(row.problem or ""))
        sections.append(Section([card], "answers"))
    about = [
        count(len(turns), "turn") * (len(turns) > 1),
        count(sum(map(len, row.answers)), "character") * row.has_answer,
        name(row.stratum) if row.stratum else "",
    ]
    return PageRow(row.id, stored_text(stored, turns[0]), about, sections)
