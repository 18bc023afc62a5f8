"""Several judges in one run, through real sockets."""

import json
import random
from collections import Counter

import pytest
from support import cli, figures, finish, read_rows, start, wait_until, write_rows

import swapjudge
from swapjudge.testing import Fault, Response, SimulatedJudge, synthetic_pairs


@pytest.fixture
def three(second):
    return ["openai/one", "anthropic/two", {"judge": "openai/three", "base_url": second.url}]


def config(path, *judges):
    tables = ("\n".join(f"{k} = {json.dumps(v)}" for k, v in judge.items()) for judge in judges)
    path.write_text("".join(f"[[judges]]\n{table}\n" for table in tables))
    return path


@pytest.mark.slow
def test_each_judge_has_the_figures_of_a_run_of_its_own(
    ask, pairs, provider, second, three, tmp_path
):
    provider.judge, source = SimulatedJudge(noise=0.2), pairs(60, win_rate=0.7)
    result = ask(source, judges=three)
    summary = result.summary
    assert [m.judge for m in summary.by_judge] == ["openai/one", "anthropic/two", "openai/three"]
    assert summary.cost.usd == pytest.approx(provider.stats.usd + second.stats.usd)
    assert summary.by_judge[2].cost.usd == pytest.approx(second.stats.usd)
    per_pair = summary.judge_comparison.usd_per_pair["openai/three"]
    assert per_pair == pytest.approx(second.stats.usd / 60)
    assert result.exit_status == 0
    alone = ask(source, judge="openai/three", base_url=second.url, out=tmp_path / "alone").summary
    assert figures(alone) == figures(summary.by_judge[2])
    assert swapjudge.load(result.folder).summary == summary

    votes = {"a": 1, "b": -1}
    leads = [sum(votes.get(j["outcome"], 0) for j in pair.by_judge) for pair in result.pairs()]
    winners = ["a" if lead > 0 else "b" if lead < 0 else "tie" for lead in leads]
    assert [pair.winner for pair in result.pairs()] == winners
    tally = Counter(winners)
    assert summary.matchups[0].win_rate.value == pytest.approx((tally["a"] + tally["tie"] / 2) / 60)
    consistencies = [member.consistency.value for member in summary.by_judge]
    assert summary.consistency.value == pytest.approx(sum(consistencies) / 3)


@pytest.mark.slow
def test_only_a_judge_that_is_added_is_paid_for_wherever_it_is_listed(ask, pairs, provider, out):
    source = pairs(20)
    one = ask(source, judge="openai/one").summary
    assert json.loads((out / "run.json").read_bytes())["format"] == 1
    assert swapjudge.dry_run(source, judges="openai/two,openai/one", out=out).calls == 40
    both = ask(source, judges="openai/two, openai/one").summary
    assert Counter(request.body["model"] for request in provider.requests) == {"one": 40, "two": 40}
    assert figures(both.by_judge[1]) == figures(one)
    two = ask(source, judge="openai/two").summary
    assert (two.judge, two.by_judge, figures(two)) == ("openai/two", [], figures(both.by_judge[0]))
    assert json.loads((out / "run.json").read_bytes())["format"] == 2
    assert swapjudge.load(out).summary == two
    assert ask(source, judges=["openai/two", "openai/one"]).summary == both
    assert provider.stats.requests == 80


def test_a_changed_judge_is_refused_and_not_paid_for_again(ask, pairs, provider):
    source = pairs(5)
    ask(source, judges="openai/one,openai/two")
    for changed in (
        {"judges": "openai/one,openai/two", "temperature": 0.5},
        {"judges": ["openai/one", {"judge": "openai/two", "temperature": 0.5}]},
    ):
        with pytest.raises(swapjudge.SettingsError, match="What differs: parameter temperature"):
            ask(source, **changed)
    with pytest.raises(swapjudge.SettingsError, match="What differs: the judge"):
        ask(source, judge="openai/three")
    assert provider.stats.requests == 20


def test_a_judge_that_never_replied_can_be_put_right(ask, pairs, provider):
    source = pairs(12)
    missing = Response(404, {"error": {"message": "no such model", "code": "model_not_found"}})
    provider.script = lambda request: missing if request.body["model"] == "tow" else None
    first = ask(source, judges="openai/one,openai/tow")
    assert first.exit_status == 2
    assert [member.pairs.judged for member in first.summary.by_judge] == [12, 0]
    assert "openai/tow" in first.summary.reason
    assert ask(source, judges="openai/one,openai/two").summary.pairs.judged == 12
    assert provider.stats.billed == 48


def test_one_model_with_and_without_examples_is_two_judges(ask, pairs, provider, tmp_path):
    example = {"prompt": "Which?", "answer_a": "shown example", "answer_b": "no", "label": "a"}
    examples = write_rows(tmp_path / "examples.jsonl", [example])
    judges = {"judge": "openai/sim"}, {"Judge": "openai/sim", "examples": str(examples)}
    summary = ask(pairs(12), config=config(tmp_path / "judges.toml", *judges)).summary
    assert [member.judge for member in summary.by_judge] == ["openai/sim", "openai/sim (examples)"]
    assert sum("shown example" in json.dumps(request.body) for request in provider.requests) == 24
    assert summary.judge_comparison.cheapest == "openai/sim"


@pytest.mark.slow
def test_two_servers_with_one_model_name_never_share_replies(ask, pairs, provider, second):
    source = pairs(40)
    judges = [{"judge": "openai/sim"}, {"judge": "openai/sim", "base_url": second.url}]
    summary = ask(source, judges=judges).summary
    fair, biased = summary.by_judge
    assert fair.consistency.value == 1 > biased.consistency.value
    assert ask(source, judges=judges[::-1]).summary.by_judge == [biased, fair]
    assert provider.stats.requests == second.stats.requests == 80


@pytest.mark.slow
@pytest.mark.parametrize("budget", [[], ["--budget", 50]])
@pytest.mark.parametrize("trouble", [Fault.HANG, Fault.UNAVAILABLE])
def test_a_judge_that_is_down_holds_up_no_other_and_casts_no_vote(
    pairs, provider, second, out, tmp_path, trouble, budget
):
    second.script = lambda request: trouble
    judges = [
        {"judge": "openai/down", "base_url": second.url},
        {"judge": "openai/up", "base_url": provider.url},
    ]
    settings = config(tmp_path / "judges.toml", *judges)
    command = ["run", pairs(700), "--config", settings, "--out", out, "--price", "1,4", *budget]
    process = start(*command, "--max-outage", "1h")
    try:
        wait_until(lambda: provider.stats.billed == 1400)
        wait_until(lambda: swapjudge.load(out).summary.by_judge[1].pairs.judged == 700)
    finally:
        process.kill()
        process.communicate()
    summary = swapjudge.load(out).summary
    assert (summary.pairs.pending, summary.outcomes.tie) == (700, 0)
    assert summary.matchups[0].win_rate is None
    assert any("missing vote" in warning for warning in summary.warnings)


def test_a_pair_without_one_judges_verdict_has_no_majority(ask, pairs, provider):
    def script(request):
        return (
            "No idea."
            if request.body["model"] == "two" and "Question 3?" in str(request.body)
            else None
        )

    provider.script = script
    result = ask(pairs(20), judges="openai/one,openai/two,openai/three")
    assert [(p.id, p.outcome) for p in result.pairs() if not p.winner] == [("pair-3", "unusable")]
    assert (result.summary.pairs.unusable, result.summary.outcomes.tie) == (1, 0)
    assert result.summary.problems == {"openai/two: no verdict in the reply": 2}


@pytest.mark.slow
def test_three_judges_on_two_providers_stay_under_one_cap_through_faults_and_kills(
    pairs, provider, second, out, tmp_path
):
    rng, providers = random.Random(0), (provider, second)
    for each in providers:
        each.bytes_per_token, each.reasoning_tokens, each.price = 1, 900, (10, 80)
        each.latency, each.fault_share = 0.01, 0.15
        each.faults = (Fault.DROP, Fault.EMPTY_CHOICES, Fault.SERVER_ERROR, Fault.RATE_LIMIT)
    judges = [
        {"judge": "openai/one", "base_url": provider.url},
        {"judge": "anthropic/two", "base_url": provider.url},
        {"judge": "openai/three", "base_url": second.url},
    ]
    command = ["run", pairs(300), "--config", config(tmp_path / "judges.toml", *judges)]
    command += ["--out", out, "--budget", 20, "--price", "10,80"]

    def requests():
        return sum(each.stats.requests for each in providers)

    for _ in range(3):
        process, due = start(*command), requests() + rng.randint(5, 25)
        wait_until(lambda: requests() >= due or process.poll() is not None)  # noqa: B023
        process.kill()
        process.communicate()
    assert finish(start(*command)).returncode == 3
    summary = swapjudge.load(out).summary
    cost, billed = summary.cost, sum(each.stats.usd for each in providers)
    assert cost.usd < billed <= cost.usd + cost.unconfirmed_usd <= 20
    assert summary.status == "budget"
    assert cost.usd + cost.unconfirmed_usd > 18
    assert all(member.pairs.judged for member in summary.by_judge)


@pytest.mark.slow
def test_a_fast_judge_leaves_a_slow_one_its_part_of_a_tight_budget(ask, pairs, provider, second):
    second.latency = 0.02
    judges = ["openai/fast", {"judge": "openai/slow", "base_url": second.url, "concurrency": 4}]
    summary = ask(pairs(1000), judges=judges, budget=0.25, max_tokens=50).summary
    fast, slow = (member.pairs.judged for member in summary.by_judge)
    assert summary.status == "budget"
    assert fast < 1000
    assert summary.pairs.judged >= 0.8 * max(fast, slow)


@pytest.mark.slow
def test_a_judge_in_batches_gets_its_part_of_a_tight_budget(ask, pairs, second):
    later = {"judge": "openai/later", "base_url": second.url, "batch": True, "price": "2,8"}
    second.batch_time = 0.05
    summary = ask(pairs(200), judges=["openai/now", later], budget=0.1, max_tokens=20).summary
    assert summary.status == "budget"
    assert summary.pairs.judged >= 0.8 * max(member.pairs.judged for member in summary.by_judge)


def test_a_misspelt_judge_keeps_its_part_of_a_tight_budget(ask, pairs, provider):
    refusal = Response(404, {"error": {"message": "No such model"}})
    provider.script = lambda request: refusal if request.body["model"] == "typo" else None
    source, tight = pairs(400), {"budget": 0.15, "max_tokens": 20, "concurrency": 8}
    first = ask(source, judges="openai/one,openai/typo", **tight).summary
    assert (first.status, first.reason.partition(":")[0]) == ("failed", "openai/typo")
    assert 0.06 < first.cost.usd < 0.09
    mended = ask(source, judges="openai/one,openai/two", **tight).summary
    assert mended.pairs.judged >= 0.8 * mended.by_judge[0].pairs.judged
    assert provider.stats.billed_again == 0


@pytest.mark.slow
def test_batches_and_a_limit_give_what_online_calls_give(ask, pairs, provider, tmp_path):
    provider.judge, source = SimulatedJudge(noise=0.3), pairs(30)
    both = {"judges": "openai/one,anthropic/two"}
    online = ask(source, out=tmp_path / "online", **both).summary
    some = ask(source, limit=10, **both).summary
    assert (some.pairs.judged, some.cost.calls) == (10, 40)
    assert "--limit is 10." in some.reason
    assert figures(ask(source, batch=True, **both).summary) == figures(online)
    assert provider.stats.batch_requests == 80


def test_functions_judge_together_and_opposite_winners_are_pointed_out(out):
    def longer(prompt, first, second):
        return "first" if len(first) > len(second) else "second"

    def shorter(prompt, first, second):
        return longer(prompt, second, first)

    rows = [row | {"answer_a": row["answer_a"] + " and more"} for row in synthetic_pairs(30)]
    summary = swapjudge.run(rows, judges=[longer, shorter], out=out, quiet=True).summary
    assert summary.outcomes.tie == 30
    said = "The judges name different winners: A for function/longer, but B for function/shorter."
    assert said in summary.warnings


def test_a_header_reaches_only_its_own_server_and_no_file(ask, pairs, provider, second, out):
    judges = ["openai/one", {"judge": "openai/two", "base_url": second.url}]
    ask(pairs(3), judges=judges, header="X-Key=hidden-value")
    assert all("hidden-value" in request.headers.values() for request in provider.requests)
    assert not any("hidden-value" in request.headers.values() for request in second.requests)
    assert not any(b"hidden-value" in f.read_bytes() for f in out.rglob("*") if f.is_file())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"judges": "openai/a,openai/b", "judge": "openai/c"}, "not both"),
        ({"judges": "openai/a,openai/a"}, "openai/a twice"),
        ({"judges": "openai/a,b"}, "Judge 2 of --judges: --judge is 'b'"),
        ({"judges": [{"name": "x"}]}, "Judge 1 of [[judges]] needs a line"),
        ({"judges": [{"judge": "openai/a", "budget": 1}]}, "cannot have 'budget'"),
        ({"judges": [{"judge": "openai/a", "rpm": "many"}]}, "Judge 1 of --judges: --rpm"),
        ({"judges": [{"judge": f"openai/{x}", "name": "x"} for x in "ab"]}, "are called x"),
        ({"judge": "openai/a, OpenAI/b"}, "--judge takes one judge"),
        ({"judge": [{"judge": "openai/a"}]}, "--judge takes one judge"),
        ({"judges": ["openai/a", {"judge": "vllm/b", "batch": True}]}, "Judge 2 of [[judges]] has"),
        ({"judges": [3]}, "--judges takes"),
        ({"judges": "openai/a,openai/b", "order": "fixed"}, "--order fixed"),
        ({"judges": "openai/a,openai/b", "until_clear": True}, "--until-clear takes one judge"),
        ({"judges": [f"openai/m{n}" for n in range(65)]}, "the limit is 64"),
        ({"judges": "openai/a,groq/b", "header": "K=v", "base_url": None}, "different servers"),
    ],
)
def test_bad_settings_are_refused_by_a_dry_run_already(pairs, provider, settings, cause):
    with pytest.raises(swapjudge.SettingsError) as caught:
        swapjudge.dry_run(pairs(2), **{"base_url": provider.url} | settings)
    assert cause in str(caught.value)


@pytest.mark.slow
def test_the_command_line_sets_the_judges_side_by_side(pairs, provider, out):
    flags = ["--base-url", provider.url, "--out", out, "--price", "1,4"]
    done = cli("run", pairs(20), "--judges", "openai/one,openai/two", *flags)
    assert done.returncode == 0
    assert all(words in done.stdout for words in ("their majority", "Agreement", "cheapest judge"))
    assert len(read_rows(out / "results.jsonl")) == 20
    assert "their majority" in (out / "report.html").read_text()


def test_a_judge_that_is_left_out_asks_nothing_of_the_input(ask, pairs, provider, tmp_path):
    rows = [row | {"context": "A note."} for row in synthetic_pairs(40)]
    shown = {"judge": "openai/first", "show": "context"}
    ask(write_rows(tmp_path / "wide.jsonl", rows), judges=[shown, "openai/second"])
    sent = provider.stats.requests
    alone = ask(pairs(), judge="openai/second", until_clear=True)
    assert (alone.exit_status, alone.summary.judge) == (0, "openai/second")
    assert alone.summary.pairs.judged >= 32 and provider.stats.requests == sent


def test_a_dry_run_prices_each_judge(pairs):
    judges = [{"judge": "openai/small", "price": "1,4"}, {"judge": "openai/big", "price": "10,40"}]
    found = swapjudge.dry_run(pairs(), judges=judges)
    small, big = found.usd_by_judge["openai/small"], found.usd_by_judge["openai/big"]
    assert (big, found.likely_usd) == pytest.approx((10 * small, 11 * small))


def test_a_pilot_needs_one_judge_which_reuse_gives_for_nothing(ask, pairs, provider, out, tmp_path):
    ask(pairs(), judges="openai/first,openai/second")
    with pytest.raises(swapjudge.SettingsError, match="--reuse"):
        swapjudge.plan(difference=0.05, pilot=out)
    sent = provider.stats.requests
    alone = ask(pairs(), judge="openai/second", reuse=out, out=tmp_path / "alone")
    assert swapjudge.plan(difference=0.05, pilot=alone.folder).by_policy["tie"].pairs
    assert provider.stats.requests == sent
