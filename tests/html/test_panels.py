"""The page of a run with several judges, or several criteria."""

import pytest
from html_checks import assert_fits, assert_inert, follow, listed

import swapjudge
from swapjudge.testing import synthetic_pairs

# Each judge's picks in the two orders, for pairs 0 to 3.
PICKS = {
    "one": ("AB", "AB", "AB", "BA"),
    "two": ("AB", "AB", "BA", "BA"),
    "<b id=live>": ("AB", "AA", "BA", "BA"),
}


@pytest.fixture
def judges(tab, out):
    rows = [
        {"id": str(n), "prompt": f"Question {n}?", "answer_a": "Yes.", "answer_b": "No."}
        | {"judge": judge, "label": "a", "model_a": "heron", "model_b": "finch"}
        | {"reply_ab": f"Why, by {judge}. [[{ab}]]", "reply_ba": f"Again, by {judge}. [[{ba}]]"}
        for judge, picks in PICKS.items()
        for n, (ab, ba) in enumerate(picks)
    ]
    swapjudge.import_run(rows, out=out, quiet=True)
    tab.open(out / "report.html", width=390)


@pytest.fixture
def criteria(tab, run, provider, out):
    """A is the more correct in every pair, and B the clearer in all but the first."""

    def script(request):
        first, second = (part[:4] for part in request.text.split("quality=")[1:])
        on_clarity = "Which is clearer?" in str(request.body)
        likes_b = on_clarity and "Question 0?" not in request.text
        why = "On clarity" if on_clarity else "On facts"
        return f"{why}: [[{'A' if (first > second) != likes_b else 'B'}]]"

    provider.script = script
    models = {"model_a": "heron", "model_b": "finch", "label": "a"}
    rows = [row | models for row in synthetic_pairs(12, win_rate=1)]
    run(rows, criterion=["correct=Which is right?", "clear=Which is clearer?"])
    tab.open(out / "report.html", width=390)


def test_a_pair_shows_each_judges_verdict_and_explanation(tab, judges):
    tab.type("#text", '"Question 1?"')
    assert tab.texts(".tag") == ["A wins"]
    shown = tab.value(
        "Object.fromEntries([...document.querySelectorAll('.run')].map(e => [e.textContent,"
        "[...e.nextSibling.querySelectorAll('.text')].map(reply => reply.textContent)]))"
    )
    assert shown == {
        "one: A wins": ["Why, by one. [[A]]", "Again, by one. [[B]]"],
        "two: A wins": ["Why, by two. [[A]]", "Again, by two. [[B]]"],
        "<b id=live>: Flip to first": [
            "Why, by <b id=live>. [[A]]",
            "Again, by <b id=live>. [[A]]",
        ],
    }
    assert_inert(tab)
    assert_fits(tab)


def test_disagreements_between_judges_are_marked_and_have_filters(tab, judges):
    assert tab.texts(".pair:has(.badge.bad) .id") == ["1", "2", "3"]
    tab.choose("#judges", "disagree")
    assert listed(tab) == ["1", "2"]
    tab.choose("#judges", "")
    tab.choose("#label", "against")
    assert listed(tab) == ["2", "3"]
    tab.choose("#judge", "one")
    assert listed(tab) == ["3"]
    tab.choose("#label", "")
    tab.choose("#differs", "two")
    assert (listed(tab), tab.texts(".tag")) == (["2"], ["A wins"])


def test_figures_over_all_judges_lead_to_any_judges_pairs(tab, judges):
    assert "A pair counts once for each judge." in tab.texts("#passes figcaption")[0]
    assert follow(tab, ".grid a", "6 heron wins") == ["0", "1", "2"]
    assert follow(tab, "dt a", "consistency") == ["1"]


def test_each_criterion_has_its_figure_its_verdict_and_its_explanation(tab, criteria):
    assert tab.texts("h1") == ["Judged on 2 criteria: correct and clear."]
    assert tab.texts(".chart .value b") == ["100.0%", "8.3%"]
    assert tab.texts("#passes figcaption")[0].endswith("criterion. A is heron and B is finch.")
    assert len(follow(tab, ".chart a", "clear")) == 12
    tab.choose("#result", "won")
    assert listed(tab) == ["pair-0"]
    tab.choose("#result", "lost")
    assert tab.texts(".run") == ["correct: A wins", "clear: B wins"]
    assert [reply[:8] for reply in tab.texts(".pass .text")] == ["On facts"] * 2 + ["On clari"] * 2
    assert set(tab.texts(".badge")) == {"clear"}  # and the label fits no one criterion
    assert_inert(tab)
    assert_fits(tab)
