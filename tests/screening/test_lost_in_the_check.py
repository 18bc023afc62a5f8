"""A screen that ends before validation has no matchups, and must still give its summary."""

import swapjudge


def test_a_screen_that_stops_at_its_check_warns_of_lost_pairs(out):
    def first_or_nothing(prompt, first, second):
        return "no verdict" if prompt.endswith(("0", "1", "2")) else "first"

    rows = [
        {"id": n, "prompt": f"Question {n}", "model": model, "answer": f"{model} on {n}"}
        for model in ("base", "a", "b", "c", "d")
        for n in range(60)
    ]
    summary = swapjudge.screen(
        rows, baseline="base", judge=first_or_nothing, check=True, out=out, quiet=True
    ).summary
    assert (summary.status, summary.matchups) == ("inconsistent", [])
    assert any("ended unusable or failed" in warning for warning in summary.warnings)
