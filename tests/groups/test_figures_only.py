"""`report --figures-only`: each text of the input and the judge is marked, and none may show."""

from html import unescape

import pytest
from support import cli, write_rows

import swapjudge
from swapjudge.report.text import percent
from swapjudge.testing import Response, synthetic_pairs

MARK = "zqx"
PAIRS = [
    row
    | {key: f"{MARK} {row[key]}" for key in ("id", "prompt", "answer_a", "answer_b")}
    | {"model_a": f"/home/{MARK}/new", "model_b": "old", "note": f"{MARK} {n % 2}", "label": "a"}
    for n, row in enumerate(synthetic_pairs(24, win_rate=0.75))
]
THREE = [*PAIRS, *(row | {"model_a": "other", "answer_a": f"{MARK} quality=0.5"} for row in PAIRS)]
ANSWERS = [
    {"prompt": row["prompt"], "model": row[f"model_{side}"], "answer": row[f"answer_{side}"]}
    for side in "ab"
    for row in PAIRS
]
SAMPLES = [{"prompt": r["prompt"], "answers": [r["answer_a"], r["answer_b"], MARK]} for r in PAIRS]
CHOICES = [
    {"prompt": r["prompt"], "options": [f"{MARK} yes", f"{MARK} no"], "label": f"{MARK} no"}
    for r in PAIRS
]
JOBS = {
    "run": (swapjudge.run, PAIRS, {"criteria": MARK, "by": "note", "stratum_margin": 0.1}),
    "judges": (swapjudge.run, THREE, {"judge": None, "judges": "openai/a,openai/b", "by": "note"}),
    "criteria": (swapjudge.run, PAIRS, {"criterion": [f"a={MARK}", f"b={MARK}!"], "by": "note"}),
    "screen": (swapjudge.screen, THREE, {"baseline": "old"}),
    "rank": (swapjudge.rank, ANSWERS, {"max_calls": 60}),
    "best-of": (swapjudge.best_of, SAMPLES, {}),
    "probe": (
        swapjudge.probe,
        [row | {"kind": "own", "expect": "not_b"} for row in PAIRS[:4]],
        {"kind": "own"},
    ),
    "choices": (swapjudge.choices, CHOICES, {}),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", JOBS)
def test_no_text_shows_in_any_kind_of_run(kind, provider, out, tmp_path):
    def script(request):
        if "Question 1?" in (text := str(request.body)):
            return Response(400, {"error": {"message": f"cannot take {MARK} Question 1?"}})
        return f"{MARK} is unclear." if "Question 2?" in text else None

    provider.script = script
    job, rows, settings = JOBS[kind]
    usual = {"judge": "openai/sim", "base_url": provider.url, "out": out, "quiet": True}
    job(rows, **usual | settings)
    for more in ({}, {"all": True, "check": True}):
        swapjudge.load(out, figures_only=tmp_path / "page.html", **more)
        page = (tmp_path / "page.html").read_text("utf-8")
        assert [line for line in page.splitlines() if MARK in line] == []
        assert str(tmp_path) not in page
        assert "openai/" in page
    assert MARK in (out / "results.jsonl").read_text("utf-8") + (out / "calls.jsonl").read_text()


@pytest.mark.slow
def test_the_page_is_small_and_has_the_figures(run, out, tmp_path):
    rows = synthetic_pairs(100, win_rate=0.7, size=5000)
    rate = run(write_rows(tmp_path / "in.jsonl", rows)).summary.matchups[0].win_rate
    assert cli("report", out, "--figures-only", tmp_path / "page.html").returncode == 0
    page = (tmp_path / "page.html").read_text("utf-8")
    assert all(percent(figure) in page for figure in (rate.value, rate.low, rate.high))
    assert len(page) < 60_000 < (out / "report.html").stat().st_size


def test_doubts_about_labels_stay_and_who_gave_them_does_not(run, out, tmp_path):
    run([row | {"label": None} for row in PAIRS])
    sheet = tmp_path / f"{MARK}.csv"
    sheet.write_text("id,label\n" + "".join(f"{row['id']},b\n" for row in PAIRS[:12]))
    swapjudge.load(out, labels=sheet, figures_only=tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "picked by hand may be no fair sample" in page
    assert MARK not in page


@pytest.mark.parametrize(("job", "settings"), [("run", {}), ("screen", {"baseline": "old"})])
def test_answers_that_are_missing_or_cut_off_stay_on_the_page(job, settings, provider, out):
    model = f"/home/{MARK}/{'deep/' * 30}new"
    rows = [
        row if row["model"] == "old" else row | {"model": model, "cut_off": n == 1}
        for n, row in enumerate(ANSWERS)
    ]
    usual = {"judge": "openai/sim", "base_url": provider.url, "out": out, "quiet": True}
    getattr(swapjudge, job)(rows[1:], skip_unmatched=True, **usual | settings)
    swapjudge.load(out, figures_only=out.parent / "page.html")
    page = unescape((out.parent / "page.html").read_text("utf-8"))
    assert "left out 1 of 24 prompts, as answers are missing (1 of 'new')" in page
    assert "cut off 1 answer (1 of 'new')" in page
    assert MARK not in page
