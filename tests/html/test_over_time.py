"""The pages of `diff --out` and of a trend, as a browser shows them."""

import numpy as np
import pytest
from diff.nights import night, turned, winning
from html_checks import MARKUP, assert_fits, assert_inert

import swapjudge


def test_a_changed_pair_has_both_answers_and_both_runs_replies(tab, run, provider, tmp_path):
    def checkpoint(name, qualities, arranged):
        rows = [
            row | {"answer_a": f"{name}{MARKUP} quality={quality}", "answer_b": "Old quality=0"}
            for row, quality in zip(winning(0, f"{name}<b id=live>", of=3), qualities, strict=True)
        ]
        return run(arranged(rows), out=tmp_path / name).folder

    before, after = checkpoint("v1", (1, -1, 1), list), checkpoint("v2", (-1, 1, 1), turned)
    swapjudge.diff(before, after, out=tmp_path / "diff.html")
    tab.open(tmp_path / "diff.html", width=320)
    assert tab.texts(".tag") == ["Worse", "Better"]
    assert tab.texts(".gist") == ["Question 0?", "Question 1?"]
    answers = [f"v1{MARKUP} quality=1", f"v2{MARKUP} quality=-1", "Old quality=0"]
    assert tab.texts(".answers .text") == answers
    assert [title.split(": ")[-1] for title in tab.texts(".run")] == ["won", "lost"]
    assert [pick.split(": ")[1][:2] for pick in tab.texts(".pick")] == ["v1", "v1", "ba", "ba"]
    assert [title[:10] for title in tab.texts(".pass h3")[::2]] == ["Pass 1: v1", "Pass 1: v2"]
    assert [reply[-5:] for reply in tab.texts(".pass .text")] == [
        "[[A]]",
        "[[B]]",
        "[[B]]",
        "[[A]]",
    ]
    tab.choose("#outcome", "better")
    tab.type("#text", "quality=-1")
    assert tab.texts(".gist") == ["Question 1?"]
    assert_inert(tab)
    assert_fits(tab)


def test_a_trends_dots_lie_where_the_axis_says(tab, tmp_path):
    wins = (16, 17, 4)
    runs = [night(winning(n, MARKUP, of=20), tmp_path / f"night {n}") for n in wins]
    swapjudge.trend(*runs, out=tmp_path / "trend.html")
    tab.open(tmp_path / "trend.html", width=320)
    dots, rules = (
        tab.value(
            f"[...document.querySelectorAll('.trend {kind}')]"
            ".map(e => e.getBoundingClientRect()).map(box => -box.y - box.height / 2)"
        )
        for kind in (".dot", ".rule")
    )
    ticks = [float(text[:-1]) / 100 for text in tab.texts(".trend > svg > text")]
    assert np.interp(dots, rules, ticks) == pytest.approx([n / 20 for n in wins], abs=0.005)
    assert tab.texts(".trend svg svg text") == [f"night {n}" for n in wins[::-1]]
    assert tab.value("document.querySelectorAll('.dot.fell').length") == 1
    assert_inert(tab)
    assert_fits(tab)
