"""The official SDKs carry batches through the simulated provider."""

import json
from collections import Counter

import aiohttp
import anthropic
import openai
import pytest

from swapjudge.testing import Fault


def bodies(count):
    texts = (f"Item {n}: quality=0.5 quality={n % 2}" for n in range(count))
    return {
        f"item-{n}": {"model": "m", "max_tokens": 50, "messages": [{"role": "user", "content": t}]}
        for n, t in enumerate(texts)
    }


def checked(batch):
    return type(batch).model_validate(batch.to_dict())


class OpenAIUser:
    errors = openai
    success = "completed"

    def __init__(self, client):
        self.client, self.batches = client, client.batches

    def online(self, body):
        return self.client.chat.completions.create(**body).choices[0].message.content

    def upload(self, items):
        lines = (
            json.dumps(
                {"custom_id": key, "method": "POST", "url": "/v1/chat/completions", "body": b}
            )
            for key, b in items
        )
        file = ("in.jsonl", "\n".join(lines).encode())
        return self.client.files.create(file=file, purpose="batch").id

    def submit(self, items, **more):
        more |= {"endpoint": "/v1/chat/completions", "completion_window": "24h"}
        return checked(self.batches.create(input_file_id=self.upload(items), **more)).id

    def state(self, batch_id):
        return checked(self.batches.retrieve(batch_id)).status

    def results(self, batch_id):
        batch = self.batches.retrieve(batch_id)
        for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
            for line in map(json.loads, self.client.files.content(file_id).text.splitlines()):
                if line["error"]:
                    result = line["error"]["code"].removeprefix("batch_")
                elif line["response"]["status_code"] != 200:
                    result = "errored"
                else:
                    result = line["response"]["body"]["choices"][0]["message"]["content"]
                yield line["custom_id"], result


class AnthropicUser:
    errors = anthropic
    success = "ended"

    def __init__(self, client):
        self.client, self.batches = client, client.messages.batches

    def online(self, body):
        return self.client.messages.create(**body).content[0].text

    def submit(self, items):
        requests = [{"custom_id": key, "params": body} for key, body in items]
        return checked(self.batches.create(requests=requests)).id

    def state(self, batch_id):
        return checked(self.batches.retrieve(batch_id)).processing_status

    def results(self, batch_id):
        for line in map(checked, self.batches.results(batch_id)):
            if line.result.type == "succeeded":
                yield line.custom_id, line.result.message.content[0].text
            else:
                yield line.custom_id, line.result.type.replace("canceled", "cancelled")


@pytest.fixture(params=["openai", "anthropic"])
def user(request):
    kind = OpenAIUser if request.param == "openai" else AnthropicUser
    return kind(request.getfixturevalue(f"{request.param}_client"))


def tally(user, batch_id):
    return Counter("reply" if "[[" in result else result for _, result in user.results(batch_id))


def test_a_batch_gives_the_online_replies_shuffled_at_half_price(provider, user):
    items = bodies(12)
    online = {key: user.online(body) for key, body in items.items()}
    online_usd = provider.stats.usd
    batch_id = user.submit(items.items())
    assert user.state(batch_id) == user.success
    results = dict(user.results(batch_id))
    assert results == online
    assert list(results) != list(online)
    assert provider.stats.usd == pytest.approx(1.5 * online_usd)


def test_items_fail_through_the_script_or_their_own_fault(provider, user):
    faults = {"Item 0": Fault.CONTEXT_OVERFLOW, "Item 1": Fault.HANG}
    provider.script = lambda request: faults.get(request.text[:6])
    batch_id = user.submit([*bodies(5).items(), ("bad", {"model": "m"})])
    assert tally(user, batch_id) == {"reply": 3, "errored": 3}
    assert provider.stats.billed == 3


@pytest.mark.parametrize("ending", ["expired", "cancelled"])
def test_the_finished_part_is_kept_and_alone_billed(provider, user, ending):
    provider.batch_time = None
    batch_id = user.submit(bodies(10).items())
    provider.advance_batches(0.3)
    assert user.state(batch_id) == "in_progress"
    if ending == "expired":
        provider.expire_batches()
    else:
        checked(user.batches.cancel(batch_id))
    assert user.state(batch_id) in (ending, "ended")
    assert tally(user, batch_id) == {"reply": 3, ending: 7}
    assert provider.stats.billed == 3


def test_a_batch_outlives_an_outage_and_expires_when_due(provider, user):
    provider.batch_time, provider.batch_share = 3600, 0.5
    batch_id = user.submit(bodies(4).items())
    provider.stop()
    provider.start()
    assert user.state(batch_id) == "in_progress"
    provider.batch_time = 0
    assert tally(user, batch_id) == {"reply": 2, "expired": 2}


def test_batches_are_listed_newest_first_across_pages(user):
    made = [user.submit(bodies(1).items()) for _ in range(5)]
    assert len(user.batches.list(limit=2).data) == 2
    assert [batch.id for batch in user.batches.list(limit=2)] == made[::-1]


@pytest.mark.parametrize(("step", "made"), [("create", 0), ("created", 1)])
def test_a_lost_response_may_or_may_not_leave_a_batch(provider, user, step, made):
    provider.batch_hook = lambda now: Fault.DROP if now == step else None
    with pytest.raises(user.errors.APIConnectionError):
        user.submit(bodies(3).items())
    assert len(user.batches.list().data) == made
    assert provider.stats.billed == 3 * made


def test_too_many_bytes_are_refused(provider, user):
    provider.batch_max_bytes = 1000
    user.submit(bodies(2).items())
    with pytest.raises(user.errors.APIStatusError) as caught:
        user.submit(bodies(20).items())
    assert caught.value.status_code == 413


def test_the_hook_sees_each_step_and_files_can_be_deleted(provider, openai_client):
    steps, user = [], OpenAIUser(openai_client)
    provider.batch_hook = steps.append
    batch = user.batches.retrieve(user.submit(bodies(1).items(), metadata={"tag": "x"}))
    assert batch.metadata == {"tag": "x"}
    assert openai_client.files.delete(batch.output_file_id).deleted
    with pytest.raises(openai.NotFoundError):
        openai_client.files.content(batch.output_file_id)
    assert steps == ["upload", "uploaded", "create", "created", "poll", "delete", "download"]


async def test_a_dropped_download_breaks_off_halfway(provider, openai_client, session):
    file_id = OpenAIUser(openai_client).upload(bodies(5).items())
    provider.batch_hook = lambda step: Fault.DROP
    async with session.get(f"{provider.url}/files/{file_id}/content") as response:
        with pytest.raises(aiohttp.ClientPayloadError):
            await response.read()


def test_openai_fails_a_bad_batch_after_creating_it(provider, openai_client):
    user, items = OpenAIUser(openai_client), list(bodies(4).items())
    provider.batch_time, provider.batch_max_requests, provider.batch_queue = None, 3, 30

    def problem(items):
        errors = user.batches.retrieve(user.submit(items)).errors
        return errors and errors.data[0].code

    assert problem(items) == "too_many_tasks"
    assert problem(items[:1] * 2) == "duplicate_custom_id"
    assert problem([items[0], ("x", items[0][1] | {"model": "n"})]) == "mismatched_model"
    assert problem(items[:3]) is None
    assert problem(items[3:]) == "token_limit_exceeded"
    provider.advance_batches()
    assert problem(items[3:]) is None


def test_anthropic_refuses_a_bad_batch_at_once(provider, anthropic_client):
    user, items = AnthropicUser(anthropic_client), list(bodies(4).items())
    provider.batch_time, provider.batch_max_requests, provider.batch_queue = None, 3, 3
    for bad in (items, items[:1] * 2, [("a:b", items[0][1])]):
        with pytest.raises(anthropic.BadRequestError):
            user.submit(bad)
    batch_id = user.submit(items[:3])
    with pytest.raises(anthropic.RateLimitError):
        user.submit(items[3:])
    provider.advance_batches(0.7)
    assert user.batches.retrieve(batch_id).request_counts.succeeded == 0
    provider.advance_batches()
    assert user.state(user.submit(items[3:])) == "in_progress"
