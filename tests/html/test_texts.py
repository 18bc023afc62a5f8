"""How the page shows long texts, code and tables, and what it does when it is full."""

import csv
import re
import shlex

import pytest
from html_checks import MARKUP, assert_fits, assert_inert, listed
from support import cli, write_rows

import swapjudge
from swapjudge.report.html import browser

CODE = "```python\nif a < b:\n    return  a\n```"


def recorded(n, answer_a, answer_b="Short.", picks="AB", **more):
    replies = {"reply_ab": f"[[{picks[0]}]]", "reply_ba": f"[[{picks[1]}]]"}
    texts = {"prompt": f"Question {n}?", "answer_a": answer_a, "answer_b": answer_b}
    return {"id": f"pair-{n}", **texts, **replies, **more}


@pytest.fixture
def show(tab, out):
    def show(rows, **view):
        swapjudge.import_run(rows, out=out, quiet=True)
        tab.open(out / "report.html", **view)

    return show


def test_long_texts_are_whole_and_searched_while_there_is_room(tab, show):
    long = "word " * 6000 + "needle" + " word" * 6000
    show([recorded(n, long if n == 300 else f"{n} " + "text " * 700) for n in range(500)])
    assert not tab.texts("#partial")
    tab.type("#text", "needle")
    assert listed(tab) == ["pair-300"]
    assert tab.texts(".answers .text")[0] == long


@pytest.mark.slow
def test_korean_takes_no_more_room_than_in_its_file(tab, show, out):
    answer = "가나다라마바사아자차 " * 200
    show([recorded(n, f"{n}a {answer}", f"{n}b {answer}") for n in range(500)])
    assert not tab.texts("#partial") and tab.texts("#found") == ["Showing 20 of 500."]
    assert (out / "report.html").stat().st_size < 1.1 * 1000 * len(answer.encode())


@pytest.mark.slow
def test_a_cut_is_told_with_a_command_that_has_the_text(tab, show, out, monkeypatch):
    monkeypatch.setattr(browser, "ALLOWANCE", 35_000)
    long = "start " + "word " * 3000 + "needle" + " word" * 3000 + " end"
    show([recorded(0, long), recorded(1, "whole " * 3000)])
    start, gap, end = tab.texts(".answers > :first-child p")
    left_out = int(gap.split()[0].replace(",", ""))
    assert long.startswith(start) and long.endswith(end)
    assert len(start) + left_out + len(end) == len(long)
    assert "cut from 1 long text" in tab.texts("#partial")[0]
    tab.type("#text", "needle")
    (told,) = tab.texts("#caveat")
    assert listed(tab) == [] and "cannot see what was cut from long texts, in 1 other pair" in told
    words = shlex.split(re.search("swapjudge (.*)", told)[1])
    written = cli(*(out if word == "RUN" else word for word in words)).stdout
    assert long in [row["answer_a"] for row in csv.DictReader(written.splitlines())]


def test_a_full_page_keeps_the_rare_pairs_and_counts_the_rest(tab, show, out, monkeypatch):
    monkeypatch.setattr(browser, "ALLOWANCE", 100_000)
    picks = {123: "BA", 234: "AA"}
    show(
        [
            recorded(n, f"{n} " * 500, picks=picks.get(n, "AB"), model_a=f"m{n % 4}", model_b="b")
            for n in range(400)
        ]
    )
    assert (out / "report.html").stat().st_size < 150_000
    shown = len(listed(tab))
    assert f"{shown} of the 400 pairs and leaves out {400 - shown}" in tab.texts("#partial")[0]
    assert listed(tab)[0] == "pair-234"
    tab.choose("#model", "m3")
    tab.choose("#result", "lost")
    assert (listed(tab), tab.texts("#caveat")) == (["pair-123"], [""])
    tab.choose("#result", "won")
    held = len(listed(tab))
    assert f"Won ({held} of 99)" in tab.texts("#result option")
    assert f"The run has 99 such pairs, of which this page holds {held}." in tab.texts("#caveat")[0]
    tab.type("#text", "nowhere")
    assert f"{400 - shown} more pairs, not on this page, that may" in tab.texts("#caveat")[0]


def test_code_keeps_its_columns_and_a_table_is_a_table(tab, show):
    table = f"| name | size |\n|---|--:|\n| {MARKUP} | 12 |"
    show([recorded(0, f"Like this:\n{CODE}\nDone.", f"Sizes:\n\n{table}")], width=390)
    assert tab.texts(".answers pre") == [CODE]
    fonts = tab.value(
        "['pre', 'p'].map(tag => getComputedStyle(document.querySelector('.answers ' + tag)))"
        ".map(style => style.fontFamily.includes('monospace'))"
    )
    assert fonts == [True, False]
    assert tab.texts(".answers :is(th, td)") == ["name", "size", MARKUP, "12"]
    assert_inert(tab)
    assert_fits(tab)


def test_half_an_emoji_in_a_reply_does_not_cost_the_page(tab, show, tmp_path):
    row = recorded(0, "One.", reply_ab="Half \ud83d of one. [[A]]")
    show(write_rows(tmp_path / "judgments.jsonl", [row]))
    assert tab.texts(".pass .text")[0] == "Half \ufffd of one. [[A]]"


def test_a_phone_shows_the_models_name_beside_a_hash(tab, show):
    models = {"model_a": "an-organisation/heron-2-70b-instruct", "model_b": "finch"}
    show([recorded(0, "One.", id="0123456789abcdef" * 4, **models)], width=390)
    assert tab.texts(".about bdi")[0] == "an-organisation/heron-2-70b-instruct v finch"
    assert tab.value(
        "{ const e = document.querySelector('.about bdi'), box = e.getBoundingClientRect();"
        "return e.scrollWidth <= e.clientWidth && box.width > 100 && box.right <= innerWidth }"
    )
    assert_fits(tab)
