"""Finding pairs on the page: its filters, its search, and the links from its figures."""

import gzip
import json

import pytest
from html_checks import after, assert_inert, follow, listed

import swapjudge
from swapjudge.testing import SimulatedJudge, SimulatedProvider, synthetic_pairs

MODELS = ("heron", "heron-2", "wren & co #1")
SPLITS = ("first", "second", "partial")


def ids(pairs):
    found = sorted(pair.id for pair in pairs)
    assert found
    return found


def judged(rows, out, **settings):
    with SimulatedProvider(judge=SimulatedJudge(bias=0.1, noise=0.3, ties=0.15)) as provider:
        judge = {"judge": "openai/sim", "base_url": provider.url}
        return swapjudge.run(rows, **judge, out=out, quiet=True, **settings)


def field_rows():
    return [
        row
        | {"id": str(n), "model_a": MODELS[n // 60], "model_b": "base"}
        | {"label": "a" if row["answer_a"] > row["answer_b"] else "b"}
        for n, row in reversed(list(enumerate(synthetic_pairs(180, win_rate=0.6))))
    ]


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    return judged(field_rows(), tmp_path_factory.mktemp("field"))


@pytest.fixture
def pairs(tab, field):
    """Those of the page that is open."""
    tab.open(field.folder / "report.html")
    return list(field.pairs())


@pytest.mark.slow
def test_pairs_against_the_label_are_marked_and_have_a_filter(tab, pairs):
    against = ids(p for p in pairs if {p.outcome, p.label} == {"a", "b"})
    listed(tab)
    assert sorted(tab.texts(".pair:has(.badge.bad) .id")) == against
    tab.choose("#label", "against")
    assert sorted(listed(tab)) == against
    assert set(tab.texts(".badge")) == {"Against the label"}
    first = next(pair for pair in pairs if pair.id == listed(tab)[0])
    marks = [title.endswith("the better by the label") for title in tab.texts(".answers h3")]
    assert marks == [first.label == "a", first.label == "b"]
    assert follow(tab, "dt a", "accuracy") == ids(p for p in pairs if p.outcome != p.label)


@pytest.mark.parametrize("order", ["both", "random"])
def test_the_model_filter_is_exact_and_tells_won_from_lost(tab, field, out, order):
    result = field if order == "both" else judged(field_rows(), out, order=order)
    tab.open(result.folder / "report.html")
    pairs = list(result.pairs())
    tab.choose("#model", "heron")
    assert sorted(listed(tab)) == ids(p for p in pairs if p.model_a == "heron")
    for ending, side in (("won", "a"), ("lost", "b")):
        tab.choose("#result", ending)
        assert sorted(listed(tab)) == ids(
            p for p in pairs if (p.model_a, p.winner) == ("heron", side)
        )
    tab.choose("#model", "base")
    assert sorted(listed(tab)) == ids(p for p in pairs if p.winner == "a")


def test_back_from_another_page_restores_the_controls_and_the_list(tab, pairs, tmp_path):
    tab.choose("#outcome", "b")
    tab.choose("#stratum", "maths")
    wanted = ids(p for p in pairs if (p.outcome, p.stratum) == ("b", "maths"))
    assert tab.value("location.hash") == "#pairs?outcome=b&stratum=maths"
    (other := tmp_path / "other.html").write_text("Another page")
    tab.go(other.as_uri())
    tab.back()
    assert tab.value("[outcome.value, stratum.value]") == ["b", "maths"]
    assert sorted(listed(tab)) == wanted


def test_an_address_opens_at_its_pairs_and_back_undoes_a_link(tab, field, pairs):
    tab.open(field.folder / "report.html", "#pairs?model=wren+%26+co+%231&result=lost&text=Answer")
    wanted = ids(p for p in pairs if (p.model_a, p.outcome) == (MODELS[2], "b"))
    assert tab.value("[model.value, result.value, text.value]") == [MODELS[2], "lost", "Answer"]
    assert abs(tab.value("pairs.getBoundingClientRect().top")) < 2
    assert sorted(listed(tab)) == wanted
    assert len(follow(tab, "#clear")) == len(pairs)
    after(tab, "history.back()")
    assert (tab.value("result.value"), sorted(listed(tab))) == ("lost", wanted)


def test_an_address_that_names_nothing_lists_nothing_and_stays_text(tab, field):
    tab.open(field.folder / "report.html", "#pairs?model=<b id=live>&constructor=1&result=%ff")
    assert tab.texts("#found")[0].startswith("No pair on this page matches. Model: <b id=live>;")
    assert_inert(tab)


def test_search_puts_the_id_first_and_finds_words_apart(tab, pairs):
    tab.type("#text", "7")
    assert listed(tab)[0] == "7" and len(listed(tab)) > 30
    tab.choose("#text", "133, QUESTION")
    assert listed(tab) == ["133"]
    tab.choose("#text", '"133, question"')
    assert listed(tab) == []


def test_a_filters_counts_allow_for_the_other_filters(tab, pairs):
    tab.choose("#model", "heron-2")
    tab.choose("#outcome", "a")
    own = [pair for pair in pairs if pair.model_a == "heron-2"]
    assert tab.texts("#stratum option")[1:] == [
        f"{stratum} ({sum((p.stratum, p.outcome) == (stratum, 'a') for p in own)})"
        for stratum in ("code", "maths", "writing")
    ]
    assert f"B wins ({sum(p.outcome == 'b' for p in own)})" in tab.texts("#outcome option")


def test_print_states_the_filter(tab, pairs):
    tab.choose("#model", "heron-2")
    tab.choose("#result", "lost")
    tab.send("Emulation.setEmulatedMedia", media="print")
    assert not tab.value("model.checkVisibility()")
    assert "Model: heron-2; Its result: Lost." in tab.value("pairs.innerText")


def test_models_strata_and_the_judges_figures_lead_to_their_pairs(tab, pairs):
    after(tab, "document.querySelector('.grid a').click()")
    assert abs(tab.value("pairs.getBoundingClientRect().top")) < 2
    assert follow(tab, ".chart a", MODELS[2]) == ids(p for p in pairs if p.model_a == MODELS[2])
    assert follow(tab, ".chart a", "maths") == ids(p for p in pairs if p.stratum == "maths")
    assert follow(tab, "dt a", "consistency") == ids(p for p in pairs if p.outcome in SPLITS)


@pytest.mark.slow
def test_each_cell_leads_to_its_pairs_whichever_way_rows_name_the_models(tab, out):
    names = ("heron", "finch"), ("heron", "finch"), ("finch", "heron")
    rows = [
        row | dict(zip(("model_a", "model_b"), names[n % 3], strict=True))
        for n, row in enumerate(synthetic_pairs(200, win_rate=0.8))
    ]
    result = judged(rows, out)
    tab.open(out / "report.html")
    cells = [
        follow(tab, f".grid tr:nth-child({row + 3}) td:nth-of-type({column + 1}) a")
        for row in range(3)
        for column in range(3)
    ]
    assert [str(len(cell)) for cell in cells] == tab.texts(".grid td b")
    assert sorted(each for cell in cells for each in cell) == ids(result.pairs())
    won = [p for p in result.pairs() if {"a": p.model_a, "b": p.model_b}.get(p.outcome) == "heron"]
    assert follow(tab, ".grid td a", f"{len(won)} heron wins") == ids(won)
    assert set(tab.texts(".tag")) == {"A wins"}
    assert all(pick.endswith("heron (A)") for pick in tab.texts(".pick"))


@pytest.mark.slow
def test_llmbar_has_its_pairs_against_the_label(tab, public_data, out):
    where = {"subset": "LLMBar_Natural", "judge": "ChatGPT", "strategy": "Vanilla"}
    source = public_data / "llmbar/replies.jsonl.gz"
    with gzip.open(source) as file:
        rows = [row for row in map(json.loads, file) if where.items() <= row.items()]
    wrong = sum(str(r["winner_ab"]) == str(r["winner_ba"]) != str(r["label"]) for r in rows)
    swapjudge.import_run(source, where=list(map("=".join, where.items())), out=out, quiet=True)
    tab.open(out / "report.html", "#pairs?label=against")
    assert len(tab.texts(".badge.bad")) == wrong > 0


@pytest.mark.slow
def test_position_bias_has_the_one_loss_of_gpt_4(tab, public_data, out):
    source = public_data / "position_bias/replies.jsonl.gz"
    swapjudge.import_run(source, where="judge=gpt-4-0613", out=out, quiet=True)
    tab.open(out / "report.html", "#pairs?model=gpt-4&result=lost")
    assert tab.texts(".gist") == ["102"]
