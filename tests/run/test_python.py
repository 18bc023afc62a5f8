import asyncio
import subprocess
import sys
import threading
from xml.etree import ElementTree

import pytest
from blockbuster import blockbuster_ctx

import swapjudge
from swapjudge.testing import SimulatedJudge, synthetic_pairs

ROWS = [
    {"id": n, "prompt": f"Count to {n}.", "answer_a": "x" * n, "answer_b": "x" * 4 + "y"}
    for n in range(1, 11)
]


def longer(prompt, first, second):
    return "tie" if len(first) == len(second) else "first" if len(first) > len(second) else "second"


async def longer_later(prompt, first, second):
    await asyncio.sleep(0)
    return longer(prompt, first, second)


@pytest.mark.parametrize("judge", [longer, longer_later])
async def test_both_entry_points_work_twice_inside_a_running_loop(judge, tmp_path):
    results = [swapjudge.run(ROWS, judge=judge, out=tmp_path / f"sync{n}") for n in range(2)]
    for n in range(2):
        results.append(await swapjudge.arun(iter(ROWS), judge=judge, out=tmp_path / f"async{n}"))
    for result in results:
        outcomes = result.summary.outcomes
        assert (outcomes.a, outcomes.b, outcomes.tie) == (5, 4, 1)
        assert result.summary.judge == f"function/{judge.__name__}"


async def test_an_async_judge_runs_on_the_callers_loop(out):
    loops = set()

    async def judge(prompt, first, second):
        loops.add(asyncio.get_running_loop())
        return "tie"

    await swapjudge.arun(ROWS, judge=judge, out=out)
    assert loops == {asyncio.get_running_loop()}


async def test_neither_event_loop_waits_for_a_sync_a_lock_or_a_sleep(provider, out):
    settings = {"judge": "openai/sim", "base_url": provider.url, "price": (1, 4), "quiet": True}
    await swapjudge.arun(ROWS[:1], out=out, **settings)  # imports read files
    with blockbuster_ctx(
        scanned_modules=["swapjudge.api", "swapjudge.runner", "swapjudge.jobs", "swapjudge.engine"]
    ):
        result = await swapjudge.arun(ROWS, out=out, **settings)
    assert result.summary.pairs.judged == 10


@pytest.mark.slow
async def test_cancelling_stops_cleanly_and_the_run_resumes(provider, out):
    provider.latency = 0.05
    settings = {"judge": "openai/sim", "base_url": provider.url, "out": out, "quiet": True}
    rows = synthetic_pairs(200)
    running = asyncio.create_task(swapjudge.arun(rows, concurrency=2, **settings))
    while provider.stats.billed < 4:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert swapjudge.load(out).summary.status == "interrupted"
    provider.latency = 0
    assert (await swapjudge.arun(rows, **settings)).summary.status == "complete"
    assert provider.stats.billed == 400


def test_a_sync_judge_is_called_concurrently(out):
    barrier = threading.Barrier(4, timeout=60)

    def judge(prompt, first, second):
        barrier.wait()
        return "tie"

    assert swapjudge.run(ROWS, judge=judge, out=out, concurrency=4, retries=0).exit_status == 0


def test_a_probability_feeds_the_average(out):
    def judge(prompt, first, second):
        return 0.9 if "y" not in first else 0.7

    summary = swapjudge.run(ROWS, judge=judge, out=out).summary
    assert summary.outcomes.first == 10
    assert summary.matchups[0].by_policy.average.value == pytest.approx(0.6)


@pytest.mark.parametrize("answer", [None, True, 7, float("nan"), "A", "\ud83d"])
def test_anything_else_that_a_function_returns_is_no_verdict(out, answer):
    result = swapjudge.run(ROWS[:2], judge=lambda *texts: answer, judge_name="odd", out=out)
    assert (result.summary.pairs.unusable, result.exit_status) == (2, 2)


def test_an_exception_in_the_function_leaves_its_pair_pending(out):
    def judge(prompt, first, second):
        return {"Count to 1.": "tie"}[prompt]

    summary = swapjudge.run(ROWS[:2], judge=judge, out=out, retries=0).summary
    assert (summary.pairs.judged, summary.pairs.pending) == (1, 1)
    assert "KeyError" in "".join(summary.problems)


def test_a_function_that_exits_leaves_its_pair_pending(out):
    def judge(prompt, first, second):
        sys.exit("no key")

    summary = swapjudge.run(ROWS[:1], judge=judge, out=out, retries=0).summary
    assert (summary.pairs.pending, "no key" in "".join(summary.problems)) == (1, True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"judge": lambda *texts: "tie"}, "judge_name"),
        ({"judge": longer, "prompt": "dutch"}, "--prompt does not apply"),
        ({"judge": "gpt-4o"}, "PROVIDER/MODEL"),
        ({"judge": "openai/sim"}, "OPENAI_API_KEY"),
        ({"judge": "openai/sim", "base_url": "localhost:8000"}, "http://"),
        ({"judge": "openai/sim", "param": {"n": 5}}, "cannot set n"),
        ({"concurency": 4}, "Did you mean 'concurrency'"),
        ({"concurrency": 0}, "--concurrency is 0"),
        ({"budget": float("nan")}, "--budget"),
        ({"price": "0.15"}, "IN,OUT"),
        ({"max_time": "soon"}, "90m"),
        ({"judge": longer, "swap_share": 0.2}, "--order"),
    ],
)
def test_bad_settings_name_their_cause(out, settings, message):
    with pytest.raises(swapjudge.SettingsError, match=message):
        swapjudge.run(ROWS, out=out, **settings)


@pytest.mark.slow
def test_importing_changes_nothing_in_asyncio_or_signals():
    program = """
import asyncio, signal
def state():
    loop = asyncio.new_event_loop()
    loop.close()
    return type(loop), asyncio.run, [*map(signal.getsignal, (signal.SIGINT, signal.SIGTERM))]
before = state()
from swapjudge import *
assert state() == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_word_from_a_list_may_be_written_in_any_case(run, tmp_path):
    (tmp_path / "night.toml").write_text('On-Flip = "DROP"\norder = " Both"\n')
    summary = run(synthetic_pairs(2), config=tmp_path / "night.toml").summary
    assert (summary.policy, summary.order) == ("drop", "both")


def test_a_refusal_of_the_examples_gives_advice_that_applies_to_them(run):
    example = {"q": "Why?", "left": "So.", "right": "No.", "label": "a"}
    with pytest.raises(swapjudge.InputError, match="name its columns prompt, answer_a, answer_b"):
        run(synthetic_pairs(1), examples=[example])
    renamed = dict(zip(["prompt", "answer_a", "answer_b", "label"], example.values(), strict=True))
    assert run(synthetic_pairs(1), examples=[renamed]).exit_status == 0


@pytest.mark.parametrize("policy", ["tie", "drop", "average"])
def test_the_frames_scores_add_up_to_the_win_rate(run, provider, out, policy):
    provider.judge = SimulatedJudge(bias=0.3, noise=0.2)
    rows = synthetic_pairs(30, win_rate=0.7)
    rows[0]["answer_b"] = rows[0]["answer_a"]
    assert run(rows).summary.outcomes.first
    result = swapjudge.load(out, on_flip=policy)
    frame = result.to_pandas()
    assert frame[list(rows[0])].to_dict("records") == rows
    assert frame.score.mean() == pytest.approx(result.summary.matchups[0].win_rate.value)


def test_the_frame_has_the_explanation_of_each_order(run, provider):
    def script(request):
        text = str(request.body)
        return "Apple first. [[A]]" if text.index("apple") < text.index("pear") else "Pear. [[B]]"

    provider.script = script
    result = run([{"prompt": "=q", "answer_a": "apple", "answer_b": "pear", "mine": [1]}])
    (row,) = result.to_pandas().to_dict("records")
    assert (row["explanation_ab"], row["explanation_ba"]) == ("Apple first. [[A]]", "Pear. [[B]]")
    assert (row["prompt"], row["mine"], row["score"]) == ("=q", [1], 1)


def test_runs_without_pairs_have_a_row_for_each_prompt(tmp_path):
    best = swapjudge.best_of(
        [{"prompt": "q", "answers": ["xx", "x", "xxx"]}], judge=longer, out=tmp_path / "best"
    )
    assert best.to_pandas()[["prompt", "best", "worst"]].values.tolist() == [["q", "xxx", "x"]]
    chosen = swapjudge.choices(
        [{"prompt": "q", "options": ["no", "yes"]}],
        judge=lambda *_: "yes",
        judge_name="yes",
        out=tmp_path / "one",
    )
    assert chosen.to_pandas()[["prompt", "decision"]].values.tolist() == [["q", "yes"]]


def test_to_pandas_without_pandas_says_what_to_install(out, monkeypatch):
    result = swapjudge.run(ROWS, judge=longer, out=out)
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(swapjudge.SettingsError, match="pip install pandas"):
        result.to_pandas()


def test_a_notebook_gets_tables_in_which_names_stay_text(tmp_path):
    rows = [row | {"model_a": "<b>new</b>", "model_b": "old"} for row in ROWS]
    one, two = (swapjudge.run(rows, judge=longer, out=tmp_path / name) for name in "12")
    folders = one.folder, two.folder
    for found in (one, swapjudge.diff(*folders), swapjudge.trend(*folders)):
        shown = ElementTree.fromstring(found._repr_html_())
        assert shown.findall("table/tbody/tr")
        assert not shown.findall(".//b")
    assert "<b>new</b> has 55.0%" in "".join(ElementTree.fromstring(one._repr_html_()).itertext())
