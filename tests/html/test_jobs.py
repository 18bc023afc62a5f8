"""The rows that each kind of job puts on its page."""

import pytest
from html_checks import MARKUP, assert_fits, assert_inert, follow, listed, under
from screening.answer_files import write_field
from support import read_rows

import swapjudge
from swapjudge.testing import SimulatedJudge, SimulatedProvider


@pytest.fixture(scope="module")
def judge():
    with SimulatedProvider(judge=SimulatedJudge(bias=0.1, noise=0.05)) as provider:
        yield {"judge": "openai/sim", "base_url": provider.url, "quiet": True}


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    return write_field(tmp_path_factory.mktemp("answers") / "field")


@pytest.fixture(scope="module", params=[None, "openai/small"])
def screened(request, field, judge, tmp_path_factory):
    out, settings = tmp_path_factory.mktemp("screen"), {"baseline": "base", "validate": 30}
    return swapjudge.screen(field, **judge, **settings, screen_judge=request.param, out=out)


@pytest.mark.slow
def test_a_candidate_that_fell_behind_has_its_round_its_bound_and_its_pairs(tab, screened):
    tab.open(screened.folder / "report.html")
    last = screened.summary.screen.candidates[-1]
    end = last.path[-1]
    told = f"fell behind after round {end.round}, at best {end.high:.1%}"
    assert tab.texts(".paths .standing")[-1] == told
    assert told in tab.texts(".plain td")
    own = [pair.id for pair in screened.pairs() if pair.model_a == last.model]
    assert follow(tab, under("Other candidates"), last.model) == sorted(own) != []
    assert tab.texts(".pass .text")


def test_a_screens_figures_lead_to_the_pairs_of_validation(tab, screened):
    tab.open(screened.folder / "report.html")
    winner = screened.summary.screen.candidates[0]
    assert len(follow(tab, under("Finalists"), winner.model)) == winner.validated_prompts
    part = winner.by_stratum[0]
    assert len(follow(tab, under("Win rate of"), part.stratum)) == part.prompts
    for picks in ("first-first", "first-second", "second-first"):
        cell = f".grid a[href$='{picks}']"
        assert [str(len(follow(tab, cell)))] == tab.texts(f"{cell} b")


def test_on_a_phone_a_table_has_its_deciding_column_beside_the_name(tab, screened):
    tab.open(screened.folder / "report.html", width=390)
    winner = screened.summary.screen.candidates[0]
    assert tab.texts(".deciding")[0] == f"{winner.win_rate.value:.1%}"
    assert not tab.value(
        "[...document.querySelectorAll('.deciding')]"
        ".filter(cell => cell.offsetTop !== cell.parentNode.firstChild.offsetTop)"
        ".map(cell => cell.parentNode.textContent)"
    )
    ends = "[...document.querySelectorAll('.plain td')].map(e => e.getBoundingClientRect().right)"
    assert max(tab.value(ends)) <= 390


@pytest.mark.slow
def test_a_leaderboard_leads_to_each_models_pairs(tab, field, judge, out):
    board = swapjudge.rank(field, **judge, max_calls=300, out=out)
    tab.open(out / "report.html", width=390)
    for picks in ("first-second", "second-first"):
        cell = f".grid a[href$='{picks}']"
        assert [str(len(follow(tab, cell)))] == tab.texts(f"{cell} b")
    own = [pair for pair in board.pairs() if "m3" in (pair.model_a, pair.model_b)]
    assert follow(tab, ".chart a", "m3") == sorted(pair.id for pair in own)
    tab.choose("#result", "won")
    won = [p.id for p in own if {"a": p.model_a, "b": p.model_b}.get(p.winner) == "m3"]
    assert sorted(listed(tab)) == sorted(won) != []
    assert_fits(tab)


def test_best_of_has_each_prompts_answers_and_calls(tab, provider, out):
    answers = [f"{MARKUP} quality={quality}" for quality in (2, 9, 0, 5)]
    rows = [
        {"id": "four", "prompt": "One?", "answers": answers},
        {"id": "same", "prompt": "Two?", "answers": ["Yes.", "Yes."]},
    ]
    swapjudge.best_of(rows, judge="openai/sim", base_url=provider.url, out=out, quiet=True)
    tab.open(out / "report.html", width=390)
    assert dict(zip(listed(tab), tab.texts(".tag"), strict=True)) == {
        "four": "Gave a pair",
        "same": "All equal",
    }
    tab.choose("#outcome", "pair")
    assert [title.split(":")[0] for title in tab.texts(".answers h3")[:2]] == ["Best", "Worst"]
    assert tab.texts(".answers .text") == [answers[n] for n in (1, 2, 0, 3)]
    assert [title[:5] for title in tab.texts(".pass h3")] == ["Final"] * 2 + ["Round"] * 4
    assert [reply[-5:] for reply in tab.texts(".pass .text")[:2]] in (
        ["[[A]]", "[[B]]"],
        ["[[B]]", "[[A]]"],
    )
    assert_inert(tab)
    assert_fits(tab)


def test_a_probe_has_its_pairs_by_kind(tab, judge, out):
    summary = swapjudge.probe(**judge, out=out).summary
    tab.open(out / "report.html", width=390)
    kind = summary.kinds[-1]
    tab.choose("#stratum", kind.title)
    assert len(listed(tab)) == kind.judged
    assert [reply[-2:] for reply in tab.texts(".pass .text")] == ["]]"] * 2
    assert_fits(tab)


def test_choices_list_the_changed_rows_first_with_their_replies(tab, provider, out):
    provider.judge = SimulatedJudge(bias=0.3)
    options = [f"{MARKUP} quality={quality}" for quality in (0, 1, 0.5)]
    rows = [{"id": f"row-{n}", "prompt": f"Ticket {n}?", "options": options} for n in range(20)]
    swapjudge.choices(rows, judge="openai/sim", base_url=provider.url, out=out, quiet=True)
    changed = [row for row in read_rows(out / "results.jsonl") if row["outcome"] == "changed"]
    tab.open(out / "report.html", width=390)
    assert tab.texts(".tag") == ["Changed"] * len(changed) + ["Stable"] * (20 - len(changed))
    tab.choose("#outcome", "changed")
    assert listed(tab) == [row["id"] for row in changed] != []
    assert tab.texts(".answers .text") == options
    for pick, reply, made in zip(
        tab.texts(".pick"), tab.texts(".pass .text"), changed[0]["passes"], strict=True
    ):
        option = options.index(made["pick"]) + 1
        assert pick.startswith(f"Picked position {made['position']}: option {option} ")
        assert reply.endswith(f"[[{'ABC'[made['position'] - 1]}]]")
    assert_inert(tab)
    assert_fits(tab)
