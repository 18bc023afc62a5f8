"""Imported passes as lines of the journal."""

from collections.abc import Callable
from typing import get_args

from swapjudge.calls import Finish, Reply, Verdict
from swapjudge.errors import SettingsError
from swapjudge.inputs.problems import listed, quoted
from swapjudge.jobs.imported.judgments.buffer import JudgmentBuffer
from swapjudge.jobs.imported.judgments.judgment import JudgmentLayout, Recorded
from swapjudge.pairs import Pair
from swapjudge.prompts.prompt import Prompt
from swapjudge.prompts.recognise import BARE, bare_reply, recognised
from swapjudge.prompts.spec import PromptSpec
from swapjudge.report.text import count, plain
from swapjudge.store.records import JournalLine, failure_record

_SAMPLE = 200  # pairs, whose replies tell which form the verdicts take


class ImportedReplies:
    """Turns recorded passes into lines of the journal, and compares our reading with theirs."""

    def __init__(
        self,
        buffer: JudgmentBuffer,
        given: PromptSpec | None,
        note: Callable[[str], None],
        *,
        recorded: bool,
    ) -> None:
        self.note = note
        layout = buffer.layout
        self._recorded = recorded or not layout.has_replies
        self._differing: list[str] = []
        self._has_recorded = False
        self._unread: str | None = None
        if self._recorded and given:
            raise SettingsError(f"The input holds {layout.value}, with no reply to be read.")
        if self._recorded:
            self.prompt = Prompt(BARE)
            note("verdicts are taken as the source recorded them")
        elif given:
            self.prompt = Prompt(given)
            note(f"verdicts are read as {self.prompt.expected}")
        else:
            passes = [p for row in buffer.sample(_SAMPLE) for p in row.passes if p]
            self.prompt = Prompt(recognised([p.reply for p in passes if p.reply and not p.error]))
            if layout is JudgmentLayout.JUDGMENT_LISTS and self._misses_most(passes):
                self._recorded, self.prompt = True, Prompt(BARE)
                note("the replies are in no form that we know, so verdicts are taken as recorded")
            else:
                note(
                    f"verdicts are read as {self.prompt.spec.name}; --prompt or --verdict-pattern "
                    "changes that"
                )

    def record(self, pair: Pair, key: bytes, recorded: Recorded, judge: int) -> JournalLine:
        reply = recorded.reply
        if recorded.error:
            failure = failure_record(key, recorded.error)
            return failure | {"text": reply.text} if reply else failure
        self._has_recorded |= recorded.verdict is not None
        if self._recorded:
            reply = self._unusable(recorded.problem) or bare_reply(recorded.verdict)
        elif reply is None:
            return failure_record(key, "the source has no raw reply; see --recorded-verdicts")
        elif recorded.verdict or self._unread is None:
            self._compare(pair, reply, recorded.verdict)
        record: JournalLine = {"type": "reply", "key": key.hex(), "judge": judge}
        record |= {"text": reply.text, "finish": reply.finish, "max_tokens": 0}
        return record | {"probabilities": reply.probabilities} if reply.probabilities else record

    def _misses_most(self, passes: list[Recorded]) -> bool:
        """Some of JudgeBench's judges reply with two scores, or with a number and a reason."""
        replies = [one.reply for one in passes if one.reply and one.verdict]
        return 2 * sum(bool(self.prompt.read(reply, 2).problem) for reply in replies) > len(replies)

    def _unusable(self, problem: str | None) -> Reply | None:
        """A reply that is unusable for the same reason, where an empty one can be."""
        replies = (Reply("", finish) for finish in (get_args(Finish) if problem else ()))
        return next((one for one in replies if self.prompt.read(one, 2).problem == problem), None)

    def _compare(self, pair: Pair, reply: Reply, theirs: Verdict | None) -> None:
        ours = self.prompt.read(reply, 2)
        if theirs and (ours.option, ours.tie) != (theirs.option, theirs.tie):
            self._differing.append(pair.id)
        if ours.problem and reply.finish == "stop" and reply.text.strip() and not self._unread:
            self._unread = f"{quoted(pair.id)}: {plain(reply.text[-300:])}"

    def finish(self, layout: JudgmentLayout) -> None:
        if self._recorded and layout.has_replies and not self._has_recorded:
            raise SettingsError("--recorded-verdicts: the input has replies, but no such verdict.")
        if self._unread:
            self.note(
                f"a reply without a verdict, up to its last 300 characters, in pair {self._unread}"
            )
        if differing := self._differing:
            self.note(
                f"in {count(len(differing), 'call')}, the reply is read otherwise than the source "
                f"recorded ({listed(dict.fromkeys(differing), 5)}); --recorded-verdicts takes the "
                "source's reading"
            )
