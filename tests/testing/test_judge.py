import asyncio
import re
from collections import Counter

import pytest

from swapjudge.calls import Reply
from swapjudge.prompts.prompt import Prompt
from swapjudge.prompts.spec import builtin_prompts, load_prompt
from swapjudge.testing import SimulatedJudge, synthetic_pairs


@pytest.fixture
def picks(choice):
    async def picks(texts):
        choices = await asyncio.gather(*map(choice, texts))
        return [re.search(r"\[\[(.*)]]", each["message"]["content"])[1] for each in choices]

    return picks


def shown(rows, first="answer_a", second="answer_b"):
    return [f"{row['prompt']} {row[first]} {row[second]}" for row in rows]


@pytest.mark.slow
async def test_a_planted_bias_gives_the_documented_figures(provider, picks):
    bias, noise, ties, win_rate, n = 0.25, 0.1, 0.1, 0.8, 2000
    provider.judge = SimulatedJudge(bias=bias, noise=noise, ties=ties)
    rows = synthetic_pairs(n, win_rate=win_rate)
    ab, ba = await picks(shown(rows)), await picks(shown(rows, "answer_b", "answer_a"))
    both, passes = Counter(zip(ab, ba, strict=True)), Counter(ab + ba)
    honest, luck = 1 - bias - noise - ties, noise / 2
    right, wrong = (honest + bias + luck) * (honest + luck), (bias + luck) * luck
    consistency = (both["A", "B"] + both["B", "A"] + both["C", "C"]) / n
    first_position = passes["A"] / (passes["A"] + passes["B"])
    tie_policy = 0.5 + (both["A", "B"] - both["B", "A"]) / (2 * n)
    average = (ab.count("A") + ba.count("B") + passes["C"] / 2) / (2 * n)
    assert consistency == pytest.approx(right + wrong + ties**2, abs=0.03)
    assert first_position == pytest.approx(0.5 + bias / (2 * (1 - ties)), abs=0.02)
    assert tie_policy == pytest.approx(0.5 + (win_rate - 0.5) * (right - wrong), abs=0.02)
    drop_policy = (both["A", "B"] + both["C", "C"] / 2) / (consistency * n)
    lead = (win_rate - 0.5) * (right - wrong) / (right + wrong + ties**2)
    assert drop_policy == pytest.approx(0.5 + lead, abs=0.03)
    assert average == pytest.approx(0.5 + (win_rate - 0.5) * honest, abs=0.02)


@pytest.mark.parametrize(
    ("judge", "expected"),
    [
        (SimulatedJudge(), {"A": 35, "B": 15}),
        (SimulatedJudge(bias=1), {"A": 50}),
        (SimulatedJudge(bias=-1), {"B": 50}),
        (SimulatedJudge(ties=1), {"C": 50}),
    ],
)
async def test_extreme_judges_are_exact(provider, picks, judge, expected):
    provider.judge = judge
    assert Counter(await picks(shown(synthetic_pairs(50, win_rate=0.7)))) == expected


async def test_verdicts_depend_on_content_and_seed_alone(provider, picks):
    texts = [f"No markers in {n}" for n in range(40)]
    provider.judge = SimulatedJudge(noise=0.5)
    verdicts = await picks(texts)
    assert set(verdicts) == {"A", "B"}
    assert await picks(texts[::-1]) == verdicts[::-1]
    provider.judge = SimulatedJudge(noise=0.5, seed=1)
    assert await picks(texts) != verdicts


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("quality=0.5 quality=0.5", "[[C]]"),
        ("quality=0.1 quality=0.2 quality=0.3 quality=0.9.", "[[D]]"),
        ("Up to [[A>>B]]. quality=0.1 quality=0.9", "[[B>>A]]"),
        ("Up to [[A>>B]]. quality=0.6 quality=0.5", "[[A>B]]"),
        ("Up to [[A>>B]]. quality=0.5 quality=0.5", "[[A=B]]"),
        ("WINNAAR: KANDIDAAT_1? quality=0.1 quality=0.9", "\nWINNAAR: KANDIDAAT_2"),
        ('Give the "winner". quality=0.1 quality=0.9', '"winner": "B"}'),
    ],
)
async def test_the_reply_takes_the_form_asked_for(choice, text, ending):
    assert (await choice(text))["message"]["content"].endswith(ending)


# The local prompt names no verdict form, since the embedded judge's reply is begun for it.
@pytest.mark.parametrize("name", [name for name in builtin_prompts() if name != "local"])
async def test_every_built_in_prompt_is_answered_in_its_own_form(choice, name):
    prompt = Prompt(load_prompt(name))

    async def verdict(*qualities):
        answers = [f"I say [[A>>B]], quality={quality}" for quality in qualities]
        messages = prompt.question("Well?", answers).messages
        reply = await choice(messages=messages, max_tokens=prompt.spec.max_tokens)
        read = prompt.read(Reply(reply["message"]["content"], reply["finish_reason"]), len(answers))
        return read.problem or ("tie" if read.tie else read.option)

    assert (await verdict(0.9, 0.1), await verdict(0.5, 0.6)) == (0, 1)
    if name == "choices":
        assert await verdict(0.1, 0.2, 0.9, 0.3) == 2
        assert await verdict(0.5, 0.5) in (0, 1)
    else:
        assert await verdict(0.5, 0.5) == "tie"


def test_synthetic_rows_are_seeded_and_padded():
    rows = synthetic_pairs(30, size=3001, strata=["x", "y"])
    assert rows == synthetic_pairs(30, size=3001, strata=["x", "y"])
    assert synthetic_pairs(30) != synthetic_pairs(30, seed=1)
    assert {len(row["prompt"] + row["answer_a"] + row["answer_b"]) for row in rows} == {3001}
    assert Counter(row["stratum"] for row in rows) == {"x": 15, "y": 15}


def test_shares_beyond_the_whole_are_refused():
    with pytest.raises(ValueError, match="at most 1"):
        SimulatedJudge(bias=-0.7, noise=0.4)
