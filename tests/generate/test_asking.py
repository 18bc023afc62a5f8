"""What is sent, and what a second command sends."""

import json

import pytest
from generate.models import PROMPTS, TWO_TURNS, answering, said
from support import cli, read_rows, start, wait_until, write_rows

import swapjudge
from swapjudge import SettingsError
from swapjudge.testing import Fault


@pytest.mark.parametrize("model", ["openai/sim", "anthropic/sim"])
@pytest.mark.parametrize("batch", [False, True])
def test_each_turn_is_asked_with_the_models_own_earlier_answer(
    generate, provider, written, model, batch
):
    provider.script = lambda request: f"<think>Hm.</think>\n{answering(request)}"
    result = generate(TWO_TURNS, model=model, batch=batch)
    first = "sim on Question 1? Try 1."
    assert written()["1"]["answer"] == [first, "sim on Why? Try 1."]
    later = [("user", "Question 1?"), ("assistant", first), ("user", "Why?")]
    assert later in map(said, provider.requests)
    assert (result.exit_status, provider.stats.billed, provider.stats.batches) == (0, 6, 2 * batch)
    assert result.summary.cost.usd == pytest.approx(provider.stats.usd)


def test_the_same_command_and_the_report_make_no_call(generate, provider, out):
    first = generate(PROMPTS, name="mine").summary
    before = (out / "answers.jsonl").read_bytes()
    assert generate(PROMPTS).summary == swapjudge.load(out).summary == first
    assert (provider.stats.billed, (out / "answers.jsonl").read_bytes()) == (8, before)
    assert (first.name, json.loads((out / "run.json").read_bytes())["format"]) == ("mine", 2)


def test_more_samples_pay_only_for_the_new_and_keep_the_old(generate, provider, written):
    generate(PROMPTS)
    old = written()
    generate(PROMPTS, samples=3)
    new = written()
    assert provider.stats.billed == len({row["answer"] for row in new.values()}) == 24
    assert all(new[name]["answer"] == row["answer"] for name, row in old.items())
    assert [new[name]["sample"] for name in ("5", "5#2", "5#3")] == [1, 2, 3]
    assert not any({"temperature", "n"} & request.body.keys() for request in provider.requests)


def test_samples_that_cannot_differ_are_pointed_out(generate, provider, capsys):
    provider.script = lambda request: "Always this."
    summary = generate(PROMPTS, samples=3, temperature=0, quiet=False).summary
    assert "at temperature 0" in capsys.readouterr().err
    assert summary.answers.copies == 16
    assert "100.0% of the further samples repeat" in summary.warnings[0]
    assert {request.body["temperature"] for request in provider.requests} == {0}


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"model": "openai/other"}, "was 'openai/sim', is 'openai/other'"),
        ({"temperature": 0}, r"temperature \(was not set, is 0"),
        ({"param": {"top_p": 0.5}}, "parameter top_p"),
        ({"system": "Be brief."}, "system"),
        ({"max_tokens": 3}, "--max-tokens 7 or more"),
    ],
)
def test_a_changed_model_or_parameter_is_refused(generate, provider, change, told):
    generate(PROMPTS[:2])
    with pytest.raises(SettingsError, match=told):
        generate(PROMPTS, **change)
    assert provider.stats.billed == 2


def test_a_system_prompt_of_the_model_is_sent_as_typed_and_not_written(
    generate, provider, written, tmp_path
):
    (file := tmp_path / "system.txt").write_text("Say {{ this }}.\n")
    generate([PROMPTS[0], PROMPTS[1] | {"system": "In French."}], system=file)
    assert sorted(map(said, provider.requests)) == [
        [("system", "Say {{ this }}."), ("user", "Question 0?")],
        [("system", "Say {{ this }}.\n\nIn French."), ("user", "Question 1?")],
    ]
    assert written()["0"]["prompt"] == "Question 0?"
    assert written()["1"]["prompt"][0] == {"role": "system", "content": "In French."}


def test_a_budget_holds_and_never_shortens_an_answer(generate, provider, written):
    stopped = generate(PROMPTS, max_tokens=100, budget=0.0006)
    assert (stopped.summary.status, stopped.exit_status) == ("budget", 3)
    assert 0 < len(written()) == provider.stats.billed < 8
    assert provider.stats.usd <= 0.0006
    assert generate(PROMPTS, max_tokens=100, budget=1).summary.answers.written == 8
    assert [request.body["max_tokens"] for request in provider.requests] == [100] * 8


def test_a_limit_counts_prompts_and_two_models_get_the_same(generate, written, tmp_path):
    summary = generate(PROMPTS, limit=4, samples=2).summary
    generate(PROMPTS[::-1], limit=4, samples=2, model="openai/b", out=tmp_path / "b")
    assert written().keys() == written(tmp_path / "b").keys()
    assert (summary.answers.written, summary.answers.pending) == (8, 8)
    assert summary.reason == "--limit is 4. Without it, the same command asks for the rest."


def test_another_folders_answers_are_reused_turn_by_turn(generate, provider, written, tmp_path):
    generate(TWO_TURNS[:2], out=tmp_path / "old")
    settings = {"reuse": tmp_path / "old"}
    assert generate(TWO_TURNS, how=swapjudge.dry_run, command="generate", **settings).calls == 2
    assert generate(TWO_TURNS, **settings).summary.cost.reused == 4
    assert provider.stats.billed == 6
    assert written().items() > written(tmp_path / "old").items()


def test_a_dry_run_counts_every_turn_and_its_range_holds_the_bill(generate, provider, out):
    provider.script = lambda request: answering(request) + " And more." * 120
    settings = {"how": swapjudge.dry_run, "command": "generate", "samples": 2}
    dry = generate(TWO_TURNS, **settings)
    assert (dry.calls, provider.stats.requests, out.exists()) == (12, 0, False)
    pilot = generate(TWO_TURNS).summary.cost.usd
    rest = generate(TWO_TURNS, **settings)
    generate(TWO_TURNS, samples=2)
    assert dry.usd[0] < provider.stats.usd < dry.usd[1] <= dry.worst_usd
    assert rest.calls == 6
    assert rest.likely_usd == pytest.approx(provider.stats.usd - pilot, rel=0.05)
    assert generate(TWO_TURNS, **settings).calls == 0


def test_a_dry_run_foresees_the_batches_that_a_tight_budget_takes(generate, provider):
    provider.script = lambda request: "word " * 400
    prompts, settings = [{"prompt": f"Why {n}?"} for n in range(60)], {"batch": True, "budget": 0.2}
    dry = generate(prompts, how=swapjudge.dry_run, command="generate", **settings)
    assert generate(prompts, **settings).exit_status == 0
    assert provider.stats.batches > 4
    assert dry.seconds[1] / 86_400 == pytest.approx(provider.stats.batches, abs=1)


def test_a_dry_run_counts_an_answer_that_was_cut_off_once(generate, provider):
    provider.script = lambda request: "word " * 100
    generate(TWO_TURNS, max_tokens=40)
    dry = generate(TWO_TURNS, how=swapjudge.dry_run, command="generate", max_tokens=4000)
    at_the_cap = dry.calls * 4000 * 4 / 1e6
    assert not dry.from_pilot and dry.usd[1] == pytest.approx(at_the_cap, rel=0.02)


def test_a_dry_run_expects_answers_of_the_usual_length_from_a_function():
    assert swapjudge.dry_run(TWO_TURNS, command="generate", model=repr).output_tokens == 6 * 500


def test_a_misspelt_setting_is_not_taken_for_one_that_does_not_apply(generate):
    with pytest.raises(SettingsError, match="no setting 'criterias'") as refused:
        generate(PROMPTS, criterias="Be brief.")
    assert "'criteria'" not in str(refused.value)


def test_a_function_can_be_the_model(out, written):
    async def echo(messages):
        return None if "2" in messages[0]["content"] else f"{len(messages)} so far"

    summary = swapjudge.generate(TWO_TURNS, model=echo, out=out, quiet=True).summary
    assert {name: row["answer"] for name, row in written().items()} == {
        name: ["1 so far", "3 so far"] for name in "01"
    }
    assert summary.name == "echo"
    assert summary.problems == {"the function returned NoneType, not text": 1}


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({}, "Name the model with --model"),
        ({"model": "local"}, "cannot write them"),
        ({"model": "sim"}, "--model is 'sim'"),
        ({"judge": "openai/sim"}, "Name the model with --model"),
        ({"model": "openai/sim", "criteria": "Short"}, "--criteria does not apply"),
        ({"model": "openai/sim", "param": "n=4"}, "Use --samples"),
        ({"model": "openai/sim", "system": "absent.txt"}, "--system absent.txt"),
        ({"model": "vllm/sim", "batch": True}, "openai/ or anthropic/ model"),
        ({"model": lambda messages: ""}, "Pass name="),
        ({"model": str, "temperature": 1}, "a function as the model"),
    ],
)
def test_what_cannot_generate_is_refused(settings, told, out):
    with pytest.raises(SettingsError, match=told):
        swapjudge.generate(PROMPTS, out=out, **settings)
    assert not out.exists()


def test_a_users_own_answer_file_is_not_overwritten(generate, out):
    out.mkdir()
    write_rows(out / "answers.jsonl", PROMPTS)
    with pytest.raises(SettingsError, match="nothing is overwritten"):
        generate(PROMPTS)
    assert read_rows(out / "answers.jsonl") == PROMPTS


@pytest.mark.slow
def test_a_kill_repeats_only_the_calls_in_flight(provider, out, tmp_path, written, run):
    rows = [{"id": n, "turns": [f"Question {n}?", f"Why {n}?"]} for n in range(20)]
    command = ["generate", write_rows(tmp_path / "prompts.jsonl", rows), "--out", out]
    command += ["--model", "openai/sim", "--base-url", provider.url, "--concurrency", 4]
    provider.script = lambda request: Fault.HANG if request.number > 26 else answering(request)
    with start(*command) as process:
        try:
            wait_until(lambda: provider.stats.requests == 30)
        finally:
            process.kill()
    in_flight = {request.key for request in provider.requests[26:]}
    assert swapjudge.load(out).summary.status == "interrupted"
    with pytest.raises(swapjudge.InputError, match="not written yet"):
        run(out, out=tmp_path / "judged")

    provider.script = answering
    done = cli(*command)
    assert (done.returncode, len(written()), provider.stats.billed) == (0, 20, 44)
    assert {key for key, times in provider.times_billed.items() if times > 1} == in_flight
    told = (done.stdout + done.stderr).replace("swapjudge", "")
    assert "sim answered 20 of 20 prompts." in told
    assert "verdict" not in told


@pytest.mark.slow
def test_a_disk_that_fills_up_stops_the_run_and_loses_no_reply(
    generate, provider, out, tmp_path, written, monkeypatch
):
    resource = pytest.importorskip("resource")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    provider.script = lambda request: answering(request) + " And more." * 2000
    rows = [{"id": n, "prompt": f"Question {n}?"} for n in range(60)]
    command = ["generate", write_rows(tmp_path / "prompts.jsonl", rows), "--out", out]
    command += ["--model", "openai/sim", "--base-url", provider.url, "--concurrency", 8]
    done = cli(
        *command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, [200_000] * 2)
    )
    assert done.returncode == 3, done.stderr
    assert "journal cannot be written" in done.stdout + done.stderr
    assert "swapjudge-" in done.stderr  # the file with the rescued replies
    assert 0 < provider.stats.billed < 60

    (rescued,) = tmp_path.glob("swapjudge-*.jsonl")
    with (out / "calls.jsonl").open("ab") as journal:
        journal.write(rescued.read_bytes())
    generate(rows)
    assert provider.stats.billed == 60
    assert all(row["answer"].startswith(f"sim on {row['prompt']}") for row in written().values())
