"""report.html as a browser shows it."""

import re
from dataclasses import dataclass

import numpy as np
import pytest
from html_checks import MARKUP, assert_fits, assert_inert
from report.summaries import summary_of
from screening.answer_files import run_screen
from stats.simulation import tournament

import swapjudge
from swapjudge.jobs.screen.settings import ScreenSettings
from swapjudge.report.document import Document, document_of
from swapjudge.report.html.page import page_pieces
from swapjudge.report.tables import Table
from swapjudge.testing import SimulatedJudge, SimulatedProvider, synthetic_pairs

LONG_NAME = "an-organisation/" + "unbroken" * 5
# The least ratio of any text to the background behind it, as WCAG defines it.
CONTRAST = """{
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
    .map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (e) => {
    const colour = getComputedStyle(e).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : colour;
  };
  return Math.min(...[...document.querySelectorAll("main *")]
    .filter((e) => e.checkVisibility() && e.firstChild?.nodeType === Node.TEXT_NODE)
    .map((e) => Math.abs(Math.log(light(getComputedStyle(e).color) / light(behind(e)))))
    .map(Math.exp));
}"""


def judged(rows, out, **provider):
    with SimulatedProvider(**provider) as simulated:
        return swapjudge.run(rows, judge="openai/sim", base_url=simulated.url, out=out, quiet=True)


@pytest.fixture(scope="module")
def duel(tmp_path_factory):
    rows = synthetic_pairs(120, win_rate=0.8, size=400)
    rows = [row | {"model_a": LONG_NAME, "model_b": "finch"} for row in rows]
    return judged(rows, tmp_path_factory.mktemp("duel"), judge=SimulatedJudge(bias=0.25, ties=0.05))


@pytest.fixture
def show(tab, tmp_path):
    def show(findings, **view):
        (tmp_path / "page.html").write_bytes(b"".join(page_pieces(findings)))
        tab.open(tmp_path / "page.html", **view)

    return show


@dataclass
class Findings:
    text: str


@document_of.register
def _(findings: Findings, rows) -> Document:
    text = findings.text
    table = Table(text, [text, *["a wide heading"] * 8], [[text, *["12.3%"] * 8]], note=text)
    return Document([text, text], [table, Table(text, (), [(text, text)])], [text])


def test_it_opens_with_the_decision_and_draws_the_summarys_figures(tab, duel):
    tab.open(duel.folder / "report.html")
    summary = duel.summary
    assert tab.texts("h1") == summary.sentences[:1]
    assert tab.texts("header .status b") == ["Not valid"]
    assert tab.texts(".grid td b") == [str(n) for row in summary.passes for n in row]
    rates = [summary.matchups[0].win_rate, *(s.matchups[0].win_rate for s in summary.strata)]
    assert {f"{rate.value:.1%}" for rate in rates} <= set(tab.texts(".value b"))
    assert not tab.value("document.querySelector('#calibration').checkVisibility()")
    tab.value("document.querySelector('#all summary').click()")
    assert f"{summary.calibration.brier_after:.3f} calibrated" in tab.texts("#calibration")[0]
    assert_inert(tab)


def test_a_dot_lies_where_the_axis_says(tab, duel):
    tab.open(duel.folder / "report.html")
    centres = tab.value(
        "[...document.querySelector('.chart').querySelectorAll('.dot, text')]"
        ".map(e => e.getBoundingClientRect()).map(box => box.x + box.width / 2)"
    )
    ticks = tab.value(
        "[...document.querySelector('.axis').querySelectorAll('text')]"
        ".map(e => parseFloat(e.textContent) / 100)"
    )
    read = np.interp(centres[0], centres[-len(ticks) :], ticks)
    assert read == pytest.approx(duel.summary.matchups[0].win_rate.value, abs=0.003)


def test_pairs_come_flips_first_with_both_answers_and_replies_side_by_side(tab, duel):
    tab.open(duel.folder / "report.html")
    while not tab.value("more.hidden"):
        tab.value("more.click()")
    flips = [tag.startswith("Flip") for tag in tab.texts(".tag")]
    assert (len(flips), sum(flips)) == (120, duel.summary.outcomes.first)
    assert flips == sorted(flips, reverse=True)
    assert [text[:6] for text in tab.texts(".answers .text")] == ["Answer"] * 2
    assert tab.texts(".pick") == [
        f"Picked the first: {m}" for m in (f"{LONG_NAME} (A)", "finch (B)")
    ]
    assert all(reply.endswith("[[A]]") for reply in tab.texts(".pass .text"))
    assert (
        tab.value("new Set([...document.querySelectorAll('.pass')].map(e => e.offsetTop)).size")
        == 1
    )


def test_filters_combine(tab, duel):
    tab.open(duel.folder / "report.html")
    wanted = [p.id for p in duel.pairs() if (p.outcome, p.stratum) == ("b", "maths")]
    tab.choose("#outcome", "b")
    tab.choose("#stratum", "maths")
    assert sorted(tab.texts(".about .id")) == sorted(wanted) != []
    tab.type("#text", f"QUESTION {wanted[0].removeprefix('pair-')}?")
    assert tab.texts(".about .id") == wanted[:1]
    tab.type("#text", "and nothing of the kind")
    assert tab.texts("#found") == [
        "No pair on this page matches. Outcome: B wins; Stratum: maths; "
        f"Text: {tab.value('text.value')}."
    ]


def test_a_pair_opens_from_the_keyboard(tab, duel):
    tab.open(duel.folder / "report.html")
    tab.value("document.querySelectorAll('.pair summary')[1].focus()")
    tab.press_enter()
    assert len(tab.texts(".pair[open] .body")) == 2


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_is_readable_on_a_phone(tab, duel, scheme):
    tab.open(duel.folder / "report.html", width=320, scheme=scheme)
    assert_fits(tab)
    assert tab.value("document.querySelector('.gist').offsetWidth") > 250
    assert tab.value(CONTRAST) >= 4.5
    paper = tab.value("getComputedStyle(document.body).backgroundColor")
    assert (int(re.findall(r"\d+", paper)[0]) < 128) == (scheme == "dark")


def test_markup_shows_as_text_wherever_it_comes_from(tab, out):
    fields = ("id", "prompt", "answer_a", "answer_b", "reference", "stratum", "model_a")
    rows = [{field: f"{field[-1]}{i}{MARKUP}" for field in fields} for i in range(2)]
    turns = {"system": MARKUP, "user": "\x1b\u202e"}
    rows[0]["prompt"] = [{"role": role, "content": text} for role, text in turns.items()]
    judged(rows, out, script=lambda request: f"{MARKUP} [[A]]")
    tab.open(out / "report.html")
    tab.choose("#stratum", tab.value("stratum.options[1].value"))
    assert tab.texts(".answers .text") == [f"a0{MARKUP}", f"b0{MARKUP}"]
    assert tab.texts(".pass .text") == [f"{MARKUP} [[A]]"] * 2
    assert tab.texts(".text")[0] == f"system{MARKUP}user\\u001b\\u202e"
    assert_inert(tab)


def test_many_models_get_ratings_other_rates_and_strata(tab, show):
    evidence = tournament(0, [1, 0, -1], 60, strata=["s", "t"], stratum=np.arange(180) // 90)
    summary = summary_of(evidence, all=True)
    show(summary, width=320)
    assert tab.texts(".chart .value b")[:3] == [f"{r.rating.value:.0f}" for r in summary.ratings]
    cells = " ".join(tab.texts(".plain td"))
    rates = [m.label_corrected for m in summary.matchups]
    rates += [m.win_rate for stratum in summary.strata for m in stratum.matchups]
    assert all(f"{rate.value:.1%}" in cells for rate in rates)
    assert_fits(tab)


def test_any_document_makes_a_page(tab, show):
    show(Findings(MARKUP), width=320)
    assert set(tab.texts("h1, h2, .lede, dd, .caption, .warnings li")) == {MARKUP, "Warnings"}
    assert_inert(tab)
    assert_fits(tab)


@pytest.mark.slow
def test_a_screen_draws_its_finalists_and_each_candidates_path(tab, provider, out):
    rows = [
        row | {"model_a": f"{model}<b id=live>", "model_b": "base"}
        for model in range(12)
        for row in synthetic_pairs(60, win_rate=model / 12, seed=model)
    ]
    judge = {"judge": "openai/sim", "base_url": provider.url}
    summary = run_screen([rows], ScreenSettings(**judge, baseline="base", out=out)).summary
    tab.open(out / "report.html", width=320)
    candidates = summary.screen.candidates
    assert tab.texts("header .status b") == ["Valid"]
    assert tab.texts(".chart .value b") == [f"{row.win_rate.value:.1%}" for row in candidates[:3]]
    assert "Finalists against base" in tab.texts("h2")
    assert tab.texts(".paths bdi") == [candidate.model for candidate in candidates]
    assert tab.texts(".finalist bdi") == summary.screen.finalists
    heights = tab.value(
        "[...document.querySelectorAll('.paths .line')].map(e => [...e.points].map(p => p.y))"
    )
    for drawn, candidate in zip(heights, candidates, strict=True):
        assert drawn == pytest.approx([100 * (1 - p.mean) for p in candidate.path], abs=0.01)
    assert_inert(tab)
    assert_fits(tab)


def test_a_pair_comes_with_the_columns_that_the_judge_was_shown(tab, run, out):
    (row,) = synthetic_pairs(1)
    run([row | {"context": MARKUP, "private": "kept back"}], show="context")
    tab.open(out / "report.html")
    body = tab.value("document.querySelector('.pair .body').textContent")
    assert f"Shown to the judge: context{MARKUP}" in body
    assert "kept back" not in body
    assert_inert(tab)
