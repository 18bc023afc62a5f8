"""What the runner derives from a folder is the same for every job, whenever it is asked for."""

import json
import math
import random

import pytest
from screening.answer_files import answers, screen
from support import cli, read_rows, write_rows

import swapjudge
from swapjudge.runner import outputs as deliver
from swapjudge.store.folder import RunFolder
from swapjudge.store.manifest import Manifest
from swapjudge.store.stored import open_run
from swapjudge.testing import synthetic_pairs


@pytest.fixture
def field(tmp_path):
    folder = tmp_path / "field"
    folder.mkdir()
    own = {"judge": "mine", "input_judge": "mine too"}
    for strength, model in enumerate(["base", "m1", "m2"]):
        write_rows(folder / f"{model}.jsonl", [row | own for row in answers(model, strength, 70)])
    return folder


def test_a_screens_pairs_come_once_each_whatever_results_jsonl_holds(provider, field, out):
    result = screen(provider, field, out)
    lines = read_rows(out / "results.jsonl")
    write_rows(out / "results.jsonl", lines * 2)
    pairs = list(result.pairs())
    assert [(p.id, p.model_a) for p in pairs] == [(line["id"], line["model_a"]) for line in lines]
    (out / "results.jsonl").unlink()
    assert list(swapjudge.load(out).pairs()) == pairs
    assert swapjudge.export(out, out=out.parent / "pairs.csv", quiet=True) == len(pairs)


def test_a_screen_keeps_the_inputs_columns_beside_its_own(provider, field, out):
    pair = next(screen(provider, field, out).pairs())
    assert (pair.judge, pair.input_judge) == ("openai/sim", "mine")
    assert pair.input_input_judge == "mine too"


def test_a_report_that_the_end_of_a_run_overtakes_leaves_the_newer_files(run, out, monkeypatch):
    rows, write = synthetic_pairs(20), deliver.Outputs.write
    run(rows, limit=5)

    def after_the_run_has_ended(outputs):
        monkeypatch.undo()
        run(rows)
        return write(outputs)

    monkeypatch.setattr(deliver.Outputs, "write", after_the_run_has_ended)
    assert swapjudge.load(out).summary.pairs.judged == 5
    assert json.loads((out / "summary.json").read_bytes())["pairs"]["judged"] == 20
    assert "5 of 20" not in (out / "report.html").read_text("utf-8")


def test_each_calls_cost_adds_up_to_the_ledgers_sums_after_a_lost_batch(provider, run, out):
    provider.batch_time, rows = None, synthetic_pairs(5)
    run(rows, price=(1, 4), batch=True, no_wait=True)
    (tag,) = (line["tag"] for line in read_rows(out / "calls.jsonl") if line["type"] == "batch")
    with type(provider)() as elsewhere:
        cost = run(rows, batch=True, base_url=elsewhere.url, batch_id={tag: "none"}).summary.cost
    with open_run(RunFolder(out), Manifest.read(RunFolder(out)), keeps_costs=True) as stored:
        costs = stored.ledger.costs.values()
    assert sum(each.lost for each in costs) == pytest.approx(cost.unconfirmed_usd) != 0
    assert sum(each.billed for each in costs) == pytest.approx(cost.usd)


def test_only_a_folder_that_the_first_release_would_misread_has_the_newer_format(run, tmp_path):
    rows = [row | {"context": "A passage."} for row in synthetic_pairs(2)]
    folders = [run(rows).folder, run(rows, show="context", out=tmp_path / "shown").folder]
    assert [json.loads((f / "run.json").read_bytes())["format"] for f in folders] == [1, 2]


@pytest.mark.parametrize("median", [0, 735])
def test_a_pilot_narrows_the_dry_run_to_what_the_rest_costs(provider, run, out, median):
    provider.reasoning_tokens = lambda r: round(median * math.exp(random.Random(r.key).gauss()))
    provider.bytes_per_token, rows = 2.8, synthetic_pairs(200, size=1500)
    settings = {"judge": "openai/sim", "out": out, "price": (1, 4), "quiet": True}
    blind = swapjudge.dry_run(rows, **settings)
    pilot = run(rows, limit=40, price=(1, 4)).summary.cost.usd
    informed = swapjudge.dry_run(rows, **settings)
    run(rows)
    assert blind.usd[0] < provider.stats.usd < blind.usd[1]
    assert informed.usd[0] < provider.stats.usd - pilot < informed.usd[1]
    assert informed.usd[1] / informed.usd[0] < (3 if median else 1.15) < blind.usd[1] / blind.usd[0]


@pytest.mark.slow
def test_the_dry_run_begins_with_the_cost(flags, tmp_path):
    pairs = write_rows(tmp_path / "pairs.jsonl", synthetic_pairs(50))
    assert cli("run", pairs, *flags, "--price", "1,4", "--dry-run").stdout.startswith("Cost: about")
