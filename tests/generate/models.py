"""Prompts, and scripts that make the simulated provider a model that answers them."""

from swapjudge.testing import Response

PROMPTS = [{"id": n, "prompt": f"Question {n}?", "category": f"s{n % 2}"} for n in range(8)]
TWO_TURNS = [{"question_id": n, "turns": [f"Question {n}?", "Why?"]} for n in range(3)]


def is_for_a_judge(request):
    return "[[A]]" in str(request.body)


def answering(request):
    """Each attempt at the same messages gets another answer, as sampling does."""
    if is_for_a_judge(request):
        return None
    return f"{request.body['model']} on {request.text} Try {request.attempt}."


def long_for(*texts):
    """Some 100 tokens for these prompts."""

    def script(request):
        answer = answering(request)
        return answer and answer + " And more." * 40 * (request.text in texts)

    return script


def completion(content, finish="stop", output=5, **more):
    choice = {"message": {"role": "assistant", "content": content, **more}, "finish_reason": finish}
    usage = {"prompt_tokens": 9, "completion_tokens": output}
    return Response(200, {"model": "sim", "choices": [choice], "usage": usage})


def said(request):
    return [(message["role"], message["content"]) for message in request.body["messages"]]
