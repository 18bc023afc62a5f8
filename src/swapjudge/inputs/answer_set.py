"""Many models' answers to the same prompts, from which any pair can be made when it is needed."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from swapjudge.cancelling import check_cancelled
from swapjudge.inputs.answer_buffer import AnswerBuffer
from swapjudge.inputs.gold import settle
from swapjudge.inputs.matching import partial_matches
from swapjudge.inputs.matchups import (
    check_models,
    check_turns,
    pairs_of,
    share_tool_turns,
    shared_question,
    turn_ids,
)
from swapjudge.inputs.omissions import Omissions
from swapjudge.inputs.problems import Problems
from swapjudge.pairs import Pair, digest

_LACKING = -1


class Item(NamedTuple):
    """What a pair is about: a prompt, or one turn of a conversation."""

    id: str
    stratum: str | None
    opening: bytes
    """The hash of the first prompt, as a run folder names its texts."""
    question: int
    turn: int


class AnswerSet:
    """Keeps only offsets in memory. A model may lack some of the prompts."""

    def __init__(
        self, buffer: AnswerBuffer, omissions: Omissions, note: Callable[[str], None]
    ) -> None:
        check_models(buffer, None, takes_pairs=False)
        problems = Problems()
        found = partial_matches(buffer, problems, note)
        if buffer.ambiguities:
            note(settle(buffer, found))
        self.omissions = omissions
        self.models = sorted(buffer.answers)
        self.items: list[Item] = []
        self._buffer = buffer
        self._questions: list[int] = []
        self._answers = np.full((len(self.models), len(found)), _LACKING, dtype=np.int64)
        ids, number = {match.id for match in found}, {m: n for n, m in enumerate(self.models)}
        for place, match in enumerate(found):
            check_cancelled()
            answers = {model: buffer.fetch(ref) for model, ref in match.answers.items()}
            question = shared_question(buffer, match, answers, None)
            check_turns(match, question, answers, ids, problems)
            self._questions.append(buffer.append(question))
            for model, ref in match.answers.items():
                self._answers[number[model], place] = ref.offset
            opening = digest(orjson.dumps(question.prompts[0]))
            for turn, turn_id in enumerate(turn_ids(question)):
                self.items.append(Item(turn_id, question.stratum, opening, place, turn))
        problems.check()
        buffer.forget_refs()

    def answered(self, items: list[Item]) -> NDArray[np.bool_]:
        """(models, items)."""
        has: NDArray[np.bool_] = self._answers[:, [item.question for item in items]] != _LACKING
        return has

    def pair(self, item: Item, a: int, b: int) -> Pair:
        """`a` and `b` are places in `models`, and both have answered."""
        return next(islice(self._pairs(item.question, a, b), item.turn, None))

    def covering_pairs(self) -> Iterator[Pair]:
        """As few pairs as hold every answer, for the checks that must see them all."""
        for question, offsets in enumerate(self._answers.T):
            check_cancelled()
            models = np.flatnonzero(offsets != _LACKING).tolist()
            for a, b in zip(models[::2], [*models[1::2], models[0]], strict=False):
                yield from self._pairs(question, a, b)

    def _pairs(self, place: int, a: int, b: int) -> Iterator[Pair]:
        at, offsets = self._buffer.at, self._answers[:, place]
        question = at(self._questions[place])
        answers = {self.models[model]: at(int(offsets[model])) for model in (a, b)}
        # Between these two alone, so that a model that joins later changes no pair.
        share_tool_turns(question, list(answers.values()))
        return pairs_of(question, answers, [(self.models[a], self.models[b])])
