"""Reads the reply of a model that generates: a whole answer, one that was cut off, or none."""

from swapjudge.calls import Reply, Verdict
from swapjudge.prompts.reading import PROMPT_CUT
from swapjudge.prompts.thinking import split_thinking

# To the runner, an answer is a verdict: a call that need not be sent again.
WHOLE, CUT_OFF = Verdict(option=0), Verdict(option=-1)
REFUSED = Verdict(problem="the provider refused the prompt, or filtered the answer")
EMPTY = Verdict(problem="the reply is empty, or holds only reasoning")
CUT_UNANSWERED = Verdict(
    problem="the reply was cut off before its answer began; raise --max-tokens"
)


def read_answer(reply: Reply) -> Verdict:
    if reply.finish == "refusal":
        return REFUSED
    if reply.finish == "prompt_cut":
        return PROMPT_CUT
    _, answer = split_thinking(reply.text)
    if not answer or answer.isspace():
        return CUT_UNANSWERED if reply.finish == "length" else EMPTY
    return CUT_OFF if reply.finish == "length" else WHOLE
