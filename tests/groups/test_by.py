"""`--by` and `--stratum-margin`, from the input's columns to the exit status."""

import pytest
from support import cli, write_rows

import swapjudge
from swapjudge.report.markdown import to_markdown
from swapjudge.testing import synthetic_pairs

WINS = {"en": 30, "de": 28, "fr": 29, "ko": 8}  # of 40


def judge(prompt, first, second):
    return "first" if first == "good" else "second"


def row(id, wins, **more):
    a, b = ("good", "bad") if wins else ("bad", "good")
    return {"id": id, "prompt": f"{id}?", "answer_a": a, "answer_b": b, **more}


ROWS = [
    row(f"{lang}{n}", n < wins, lang=lang, category="xy"[n % 2], meta={"level": n % 3})
    | {"tokens": 40 * place + n, "tags": ["all", lang], "note": "seen" if n < 10 else None}
    for place, (lang, wins) in enumerate(WINS.items())
    for n in range(40)
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return swapjudge.run(ROWS, judge=judge, out=tmp_path_factory.mktemp("by"), quiet=True).folder


def groups(folder, by):
    return swapjudge.load(folder, by=by).summary.by_group.groups


def test_the_worst_comes_first_and_only_a_real_difference_is_marked(folder):
    found = groups(folder, "lang")
    assert [(g.group, g.win_rate.value) for g in found] == [
        (lang, WINS[lang] / 40) for lang in ("ko", "de", "fr", "en")
    ]
    assert [g.differs for g in found] == ["worse", None, None, None]
    assert found[0].rest == 87 / 120
    assert swapjudge.load(folder).summary.by_group is None


@pytest.mark.parametrize(
    ("by", "sizes"),
    [
        ("LANG", dict.fromkeys(WINS, 40)),
        ("category", {"x": 80, "y": 80}),
        ("meta.level", {"0": 56, "1": 52, "2": 52}),
        ("tokens", {f"{n} to {n + 31}": 32 for n in range(0, 160, 32)}),
        ("tags", {"all": 160, **dict.fromkeys(WINS, 40)}),
        ("note", {"seen": 40, None: 120}),
    ],
)
def test_any_column_will_do(folder, by, sizes):
    assert {g.group: g.judged for g in groups(folder, by)} == sizes


@pytest.mark.parametrize(
    ("by", "cause"),
    [
        ("langs", "no such column.*Did you mean 'lang'"),
        ("meta", "holds objects.*meta.level"),
        ("prompt", "a text which is judged"),
        ("id", "160 different values"),
    ],
)
def test_a_column_that_cannot_group_is_refused_before_any_call(run, provider, by, cause):
    with pytest.raises(swapjudge.SettingsError, match=cause):
        run(ROWS, by=by)
    assert provider.stats.requests == 0


@pytest.mark.slow
def test_the_command_makes_no_call_and_one_bad_group_fails_it(provider, out, tmp_path):
    rows = [
        pair | {"id": f"{lang}{n}", "prompt": f"{lang}{n}?", "lang": lang}
        for lang, rate, size in (("en", 0.9, 60), ("ko", 0.1, 20))
        for n, pair in enumerate(synthetic_pairs(size, win_rate=rate))
    ]
    swapjudge.run(
        write_rows(tmp_path / "in.jsonl", rows), judge="openai/sim", base_url=provider.url, out=out
    )
    assert swapjudge.load(out, margin=0.05, check=True).exit_status == 0
    done = cli("report", out, "--by", "lang", "--stratum-margin", 0.05, "--check")
    assert (done.returncode, provider.stats.requests) == (4, 160)
    assert "The lower bound in ko is" in done.stdout
    assert "by lang, worst first" in done.stdout


def gate(folder, **settings):
    result = swapjudge.load(folder, check=True, **settings)
    return result.exit_status, result.summary.gates[-1]


@pytest.mark.slow
def test_the_gate_takes_the_lowest_bound_of_all_groups(folder):
    lowest = groups(folder, "lang")[0].win_rate.low
    assert gate(folder, by="lang", stratum_margin=0.5 - lowest + 0.001)[0] == 0
    status, failed = gate(folder, by="lang", stratum_margin=0.5 - lowest - 0.001)
    assert (status, failed.name, failed.value) == (4, "stratum_margin", lowest)
    assert gate(folder, stratum_margin=0.05)[0] == 0  # the strata, which do not differ


@pytest.mark.parametrize(
    ("settings", "cause"), [({}, "has 3 of the 10 prompts"), ({"sample": 20}, "too little data")]
)
def test_a_group_with_too_little_data_never_passes(out, settings, cause):
    rows = [row(n, True, lang="rare" if n < 3 else "usual") for n in range(200)]
    swapjudge.run(rows, judge=judge, out=out, **settings)
    status, failed = gate(out, by="lang", stratum_margin=0.45)
    assert (status, failed.value) == (4, None)
    assert cause in failed.text
    assert "rare" in failed.text


def test_the_gate_needs_groups(run, provider):
    with pytest.raises(swapjudge.SettingsError, match="needs groups"):
        run([row(1, True)], stratum_margin=0.1)
    assert provider.stats.requests == 0


def test_a_group_is_not_marked_for_its_mix_of_models(out):
    rows = [
        row(f"{lang}{model}{n}", n % 10 < tenths, lang=lang, model_a=model, model_b="base")
        for lang, sizes in (("en", (90, 10)), ("ko", (10, 90)))
        for (model, tenths), size in zip((("strong", 9), ("weak", 1)), sizes, strict=True)
        for n in range(size)
    ]
    summary = swapjudge.run(rows, judge=judge, out=out, by="lang").summary
    pooled = {g.group: (g.win_rate.value, g.rest) for g in summary.by_group.pooled}
    assert pooled == {"en": (0.82, 0.82), "ko": (0.18, 0.18)}
    assert "no group differs" in to_markdown(summary)


def test_each_criterion_has_its_groups_and_its_gate(run):
    criteria = ["right=Be right.", "brief=Be brief."]
    summary = run(synthetic_pairs(9), criterion=criteria, stratum_margin=0.1).summary
    assert [len(part.by_group.groups) for part in summary.by_criterion] == [3, 3]
    assert [g.criterion for g in summary.gates if g.name == "stratum_margin"] == ["right", "brief"]


def test_the_strata_go_by_their_own_columns_name_and_by_no_other(run, out):
    rows = [
        {"prompt": f"q{n}", "answer_a": "x", "answer_b": "y", "category": "ab"[n % 2]}
        for n in range(8)
    ]
    run(rows)
    assert swapjudge.load(out, by="Category").summary.by_group
    with pytest.raises(swapjudge.SettingsError, match=r"no such column.*category"):
        swapjudge.load(out, by="topic")
