"""Several criteria in one run."""

import re
import time

import pytest
from support import figures

import swapjudge
from swapjudge.report.markdown import to_markdown

BOTH = ["right=Prefer what is correct.", "brief=Prefer what is brief."]


@pytest.fixture
def opposed(provider):
    """On brevity the judge picks the answer that it otherwise would not."""

    def script(request):
        if "what is brief" in (text := str(request.body)):
            first, second = map(float, re.findall(r"quality=(\d\.\d+)", text))
            return "[[A]]" if first < second else "[[B]]"
        return None

    provider.script = script


def test_each_has_a_win_rate_and_a_gate_and_there_is_no_total(ask, pairs, opposed, tmp_path):
    source = pairs(40, win_rate=0.8)
    result = ask(source, criterion=BOTH, require_better=True, check=True)
    summary = result.summary
    rates = {part.criterion: part.matchups[0].win_rate.value for part in summary.by_criterion}
    assert rates == {"right": 0.8, "brief": 0.2}
    assert (summary.matchups, summary.ratings, summary.strata) == ([], [], [])
    assert (summary.pairs.judged, summary.cost.calls, summary.judge) == (40, 160, "openai/sim")
    assert [(g.criterion, g.name) for g in summary.gates if not g.passed] == [("brief", "better")]
    assert result.exit_status == 4
    assert {(pair.outcome, pair.winner) for pair in result.pairs()} == {("several", None)}
    assert sum(pair.by_criterion[1]["winner"] == "a" for pair in result.pairs()) == 8
    assert "brief: B beats A" in to_markdown(summary)
    assert swapjudge.load(result.folder, margin=0.45, require_better=False).summary.passed

    alone = ask(source, criteria="Prefer what is brief.", reuse=result.folder, out=tmp_path / "one")
    assert alone.summary.cost.calls == 0
    assert figures(alone.summary) == figures(summary.by_criterion[1])


def test_one_may_be_added_later_but_not_changed(ask, pairs, provider, tmp_path):
    source, rubric = pairs(10), tmp_path / "brief.md"
    rubric.write_text("Prefer what is brief.")
    one = ask(source, criterion=BOTH[0]).summary
    assert [part.criterion for part in one.by_criterion] == ["right"]
    assert one.matchups == one.by_criterion[0].matchups
    ask(source, criterion={"brief": rubric, "right": "Prefer what is correct."})
    assert provider.stats.requests == 40
    with pytest.raises(swapjudge.SettingsError, match="What differs: the prompt's criteria"):
        ask(source, criterion=[BOTH[0], "brief=Prefer few words."])


def test_each_has_its_own_majority_of_several_judges(ask, pairs, opposed):
    summary = ask(pairs(20, win_rate=0.8), criterion=BOTH, judges="openai/a,openai/b").summary
    for part, rate in zip(summary.by_criterion, (0.8, 0.2), strict=True):
        assert [each.matchups[0].win_rate.value for each in (part, *part.by_judge)] == [rate] * 3
    assert summary.cost.calls == 160
    assert "brief: Judges" in to_markdown(summary)


@pytest.mark.slow
def test_two_on_one_endpoint_keep_to_one_rate_and_one_concurrency(ask, pairs, provider):
    arrivals = []
    provider.rpm, provider.limit_headers = 3300, False
    provider.script = lambda request: arrivals.append(time.monotonic())
    ask(pairs(30), criterion=BOTH, rpm=3000, concurrency=4)
    assert (provider.stats.billed, provider.stats.refused) == (120, 0)
    assert provider.stats.peak_in_flight <= 4
    assert arrivals[-1] - arrivals[0] > 0.9 * 120 / 50  # a rate for each would take half of that


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"criterion": "no name"}, "NAME=TEXT or NAME=FILE"),
        ({"criterion": ["a=x", "A=y"]}, "two criteria are called 'A'"),
        ({"criterion": ["a=x y", "b=x y"]}, "the same text"),
        ({"criterion": BOTH, "criteria": "x"}, "not both"),
        ({"criterion": "a=absent.md"}, "--criterion absent.md"),
    ],
)
def test_bad_settings_are_refused_before_any_call(ask, pairs, provider, settings, cause):
    with pytest.raises(swapjudge.SettingsError, match=cause):
        ask(pairs(2), **settings)
    assert provider.stats.requests == 0
