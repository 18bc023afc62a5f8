"""Each sample of each prompt is a conversation with the model."""

from collections.abc import Sequence

from swapjudge.calls import Failure, Question, ReplyForm
from swapjudge.flows import Ask, Flow, Round
from swapjudge.inputs.generated import continuation, sample_id
from swapjudge.inputs.texts import as_messages
from swapjudge.jobs.generate.read import INSTRUCTING, with_system
from swapjudge.jobs.generate.row import AnswerRow, Status
from swapjudge.jobs.generate.stored import StoredPrompt
from swapjudge.pairs import Message, digest
from swapjudge.prompts.answers import CUT_OFF, CUT_UNANSWERED, EMPTY, REFUSED
from swapjudge.prompts.thinking import split_thinking
from swapjudge.store.call_states import CallState
from swapjudge.store.ledger import is_verdict
from swapjudge.store.stored import StoredRun

_UNSHARED, _SHARED = ReplyForm(labels=()), ReplyForm(labels=(), shared_messages=1)
_STATUSES: dict[CallState, Status] = {REFUSED: "refused", EMPTY: "empty", CUT_UNANSWERED: "empty"}


class Conversations:
    """Gives the calls of each conversation, and what their replies add up to.

    They are numbered prompt by prompt. An ask holds one call, and its order is the turn.
    """

    def __init__(self, stored: StoredRun, prompts: Sequence[StoredPrompt], samples: int) -> None:
        assert stored.ledger.spool
        self.stored, self.prompts, self.samples = stored, prompts, samples
        self._spool, self._texts = stored.ledger.spool, stored.texts
        model = stored.ledger.judges[0].judge
        self._salt, self._system = model.fingerprint.encode(), model.prompt.system

    def __len__(self) -> int:
        return len(self.prompts) * self.samples

    def flow(self, number: int) -> Flow:
        last = len(self.prompts[number // self.samples].turns) - 1
        for turn in range(last + 1):
            ask = Ask(0, number, (turn,))
            answers = yield Round((ask,))
            if turn < last and not is_verdict(answers.to(ask)[0]):
                return

    def keys(self, number: int, turn: int) -> list[bytes]:
        """Up to this turn. A later turn's key changes with any earlier reply."""
        place, sample = divmod(number, self.samples)
        turns = self.prompts[place].turns
        keys = [digest(b"%b%b%d" % (self._salt, turns[0], sample))]
        for asked in turns[1 : turn + 1]:
            keys.append(digest(keys[-1] + asked + self.reply(keys[-1])))
        return keys

    def reply(self, key: bytes) -> bytes:
        return self._spool.get(key)[0]

    def is_cut_off(self, key: bytes) -> bool:
        return self.stored.ledger.states.get(key) == CUT_OFF

    def question(self, number: int, turn: int) -> Question:
        turns = self.prompts[number // self.samples].turns
        messages, form = as_messages(self._texts.get(turns[0]), "user"), _UNSHARED
        if turn:
            replies = map(self.reply, self.keys(number, turn - 1))
            answers = [split_thinking(reply.decode())[1] for reply in replies]
            asked = list(map(self._texts.get, turns[: turn + 1]))
            messages += continuation(asked, [*answers, ""])[:-1]
        if messages[0]["role"] in INSTRUCTING:
            messages = with_system(self._system, messages)
        elif self._system:
            messages, form = [Message(role="system", content=self._system), *messages], _SHARED
        return Question(messages, form, messages, ())

    def row(self, number: int, *, with_input: bool) -> AnswerRow:
        """Without its input it has no `turns` and no `columns`, and needs no stored text."""
        place, sample = divmod(number, self.samples)
        prompt, ledger = self.prompts[place], self.stored.ledger
        status: Status = "answered"
        problem, answers, reasonings = None, [], []
        keys = self.keys(number, len(prompt.turns) - 1)
        for key in keys:
            state, (text, reasoning) = ledger.states.get(key), self._spool.get(key)
            thinking, answer = split_thinking(text.decode())
            reasonings.append("\n\n".join(filter(None, (reasoning.decode(), thinking))))
            if not is_verdict(state):
                status, problem = _without_answer(state, ledger.errors.get(key))
                break
            answers.append(answer)
            status = "cut_off" if state == CUT_OFF else status
        return AnswerRow(
            sample_id(prompt.id, sample + 1),
            sample + 1,
            prompt.stratum,
            status,
            problem,
            list(map(self._texts.get, prompt.turns)) if with_input else [],
            answers,
            reasonings,
            keys[: len(reasonings)],
            self._texts.get(prompt.columns) if with_input else {},
        )


def _without_answer(state: CallState | None, error: str | None) -> tuple[Status, str | None]:
    if state is None:
        return "pending", error
    if isinstance(state, Failure):
        return "failed", state.message
    return _STATUSES.get(state, "failed"), state.problem
