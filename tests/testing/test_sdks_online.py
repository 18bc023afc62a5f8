"""The official SDKs accept what the simulated provider says."""

import math
from typing import Literal

import anthropic
import openai
import pydantic
import pytest

from swapjudge.testing import Fault, SimulatedJudge

MESSAGES = [{"role": "user", "content": "quality=0.20 and quality=0.70..."}]
LONG = "rule" * 2000


class Verdict(pydantic.BaseModel):
    why: str
    winner: Literal["A", "B", "tie"]


@pytest.fixture
def chat(openai_client):
    create = openai_client.chat.completions.create
    return lambda **fields: create(**{"model": "m", "messages": MESSAGES} | fields)


@pytest.fixture
def message(anthropic_client):
    create = anthropic_client.messages.create
    return lambda **fields: create(
        **{"model": "m", "max_tokens": 99, "messages": MESSAGES} | fields
    )


def test_replies_fit_the_sdks_types_and_the_bill(provider, chat, message):
    provider.served_model, provider.price, provider.reasoning_tokens = "m-2", (2, 10), 30
    first, second = chat(), message()
    for reply in (first, second):
        type(reply).model_validate(reply.to_dict())
        assert reply.model == "m-2"
    text = first.choices[0].message.content
    assert text.endswith("[[B]]")
    assert second.content[-1].text == text
    output = 30 + math.ceil(len(text) / 4)
    assert (first.usage.prompt_tokens, first.usage.completion_tokens) == (8, output)
    assert (second.usage.input_tokens, second.usage.output_tokens) == (8, output)
    assert provider.stats.usd == pytest.approx(2 * (8 * 2 + output * 10) / 1e6)
    assert list(provider.times_billed.values()) == [2]


def test_reasoning_is_billed_however_it_is_reported(provider, chat):
    provider.reasoning_tokens, provider.script = 30, lambda request: "four"
    inside = chat().usage
    provider.usage = "outside"
    outside = chat().usage
    provider.usage = "none"
    assert chat().usage is None
    assert (inside.completion_tokens, inside.completion_tokens_details.reasoning_tokens) == (31, 30)
    assert (outside.completion_tokens, outside.total_tokens) == (1, 39)
    assert provider.stats.output_tokens == 93


def test_the_cap_cuts_the_text_and_reasoning_can_eat_it_all(provider, chat, message):
    provider.script = lambda request: "0123456789"
    cut = chat(max_completion_tokens=2).choices[0]
    assert (cut.message.content, cut.finish_reason) == ("01234567", "length")
    provider.reasoning_tokens = 500
    eaten, silent = chat(max_tokens=5).choices[0], message(max_tokens=5)
    assert (eaten.message.content, eaten.finish_reason) == (None, "length")
    assert [block.type for block in silent.content] == ["thinking"]
    assert silent.stop_reason == "max_tokens"
    assert provider.stats.output_tokens == 12


def test_a_schema_is_filled(openai_client, anthropic_client):
    request = {"model": "m", "messages": MESSAGES, "max_tokens": 99}
    chat = openai_client.chat.completions.parse(**request, response_format=Verdict)
    message = anthropic_client.messages.parse(**request, output_format=Verdict)
    assert chat.choices[0].message.parsed.winner == message.parsed_output.winner == "B"


def test_logprobs_favour_the_token_given(provider, chat):
    provider.judge = SimulatedJudge(noise=0.4)
    choice = chat(logprobs=True, top_logprobs=5, max_tokens=1).choices[0]
    (token,) = choice.logprobs.content
    chances = {top.token: math.exp(top.logprob) for top in token.top_logprobs}
    assert token.token == choice.message.content
    expected = {"A": {"A": 0.6, "B": 0.4}, "B": {"A": 0.1, "B": 0.9}}
    assert chances == pytest.approx(expected[token.token])


def test_a_marked_prefix_is_written_once_and_then_read(provider, chat, message):
    def system(text):
        return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]

    provider.price = (1, 0)
    written, read = (message(system=system(LONG)).usage for _ in range(2))
    assert (written.cache_creation_input_tokens, written.input_tokens) == (2000, 8)
    assert (read.cache_read_input_tokens, read.cache_creation_input_tokens) == (2000, 0)
    assert provider.stats.usd == pytest.approx((2500 + 200 + 16) / 1e6)
    assert message(system=system("short")).usage.cache_creation_input_tokens == 0
    assert message(system=LONG).usage.cache_read_input_tokens == 0

    part = {"type": "text", "text": LONG, "prompt_cache_breakpoint": {"mode": "explicit"}}
    usage = chat(messages=[{"role": "system", "content": [part]}, *MESSAGES]).usage
    assert (usage.prompt_tokens, usage.prompt_tokens_details.cached_tokens) == (2008, 2000)


def test_a_wrong_key_is_refused_unbilled(provider, chat, message):
    provider.api_key = "another"
    with pytest.raises(openai.AuthenticationError):
        chat()
    with pytest.raises(anthropic.AuthenticationError):
        message()
    provider.api_key = "key"
    chat(), message()
    assert (provider.stats.rejected, provider.stats.billed) == (2, 2)


def test_unsupported_parameters_are_named(provider, chat, message):
    provider.unsupported = {"temperature", "max_tokens"}
    for name, code in (
        ("temperature", "unsupported_value"),
        ("max_tokens", "unsupported_parameter"),
    ):
        with pytest.raises(openai.BadRequestError) as caught:
            chat(**{name: 1})
        assert (caught.value.param, caught.value.code) == (name, code)
    with pytest.raises(anthropic.BadRequestError, match="temperature"):
        message(extra_body={"temperature": 0})
    chat(max_completion_tokens=50), message()
    assert provider.stats.billed == 2


@pytest.mark.parametrize(
    ("fault", "status", "openai_says", "anthropic_says"),
    [
        (Fault.OVERLOADED, 529, "server_is_overloaded", "overloaded_error"),
        (Fault.RATE_LIMIT, 429, "rate_limit_exceeded", "rate_limit_error"),
        (Fault.SPENT_QUOTA, 429, "insufficient_quota", "enforced_spend_limit_reached"),
        (Fault.CONTENT_FILTER, 400, "content_filter", "content filtering"),
        (Fault.CONTEXT_OVERFLOW, 400, "context_length_exceeded", "prompt is too long"),
        (Fault.GATEWAY_HTML, 502, "<html>", "<html>"),
    ],
)
def test_each_api_words_a_fault_its_own_way(
    provider, chat, message, fault, status, openai_says, anthropic_says
):
    provider.script = lambda request: fault
    with pytest.raises(openai.APIStatusError) as first:
        chat()
    with pytest.raises(anthropic.APIStatusError) as second:
        message()
    assert openai_says in first.value.response.text
    assert anthropic_says in second.value.response.text
    assert first.value.status_code == second.value.status_code == status
    assert provider.stats.usd == 0


def test_a_refusal_is_a_billed_200(provider, chat, message):
    provider.script = lambda request: Fault.REFUSAL
    refused = chat().choices[0].message
    assert refused.refusal and refused.content is None
    assert message().stop_reason == "refusal"
    assert provider.stats.billed == 2
