"""From a prompt file to a judged report, with real servers as the models and as the judge."""

import json
import os

import pytest
from support import cli, read_rows, write_rows

PROMPTS = [
    {"id": "fish", "category": "nature", "prompt": "Name a fish.", "system": "Be brief."},
    {"id": "story", "category": "writing", "turns": ["Tell a long story.", "Give it a title."]},
]
# So small a model does not keep to a verdict's form unless the server holds it to that.
ONE_LETTER = "grammar=" + json.dumps('root ::= "A" | "B"')


@pytest.fixture
def swapjudge(tmp_path):
    write_rows(tmp_path / "prompts.jsonl", PROMPTS)

    def swapjudge(*arguments, server="llama"):
        variable = f"SWAPJUDGE_TEST_{server.upper()}_URL"
        if not (url := os.environ.get(variable)):
            pytest.skip(f"{variable} is not set; scripts/servers.py starts the real servers")
        names = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "LLAMA_API_KEY")
        environment = os.environ | dict.fromkeys(names, os.environ["SWAPJUDGE_TEST_KEY"])
        done = cli(*arguments, "--base-url", url, "--json", env=environment, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return swapjudge


def assert_answered(folder, summary, cap):
    fish, story = read_rows(folder / "answers.jsonl")
    assert (fish["id"], fish["stratum"], len(story["answer"])) == ("fish", "nature", 2)
    assert all([fish["answer"], *story["answer"], story["cut_off"]])
    assert summary["cost"]["calls"] == 3
    assert cap < summary["cost"]["output_tokens"] <= 3 * cap


def test_three_commands_go_from_prompts_to_a_judged_report(swapjudge, tmp_path):
    generate = ("generate", "prompts.jsonl", "--model", "llamacpp/smollm2", "--temperature", 0)
    short = swapjudge(*generate, "--max-tokens", 4, "--name", "short", "--out", "short")
    long = swapjudge(*generate, "--max-tokens", 16, "--name", "long", "--out", "long")
    judge = ("--judge", "llamacpp/smollm2", "--prompt", "token", "--param", ONE_LETTER)
    judged = swapjudge("run", "long", "short", "--baseline", "short", *judge, "--out", "judged")

    assert_answered(tmp_path / "short", short, 4)
    assert_answered(tmp_path / "long", long, 16)
    assert judged["status"] == "complete"
    assert judged["pairs"]["judged"] == judged["pairs"]["total"] == 3
    assert [judged["matchups"][0][side] for side in ("model_a", "model_b")] == ["long", "short"]
    cut_off = short["answers"]["cut_off"] + long["answers"]["cut_off"]
    assert f"cut off {cut_off} answers" in (tmp_path / "judged" / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("server", "provider"), [("ollama", "ollama"), ("litellm", "openai"), ("llama", "anthropic")]
)
def test_other_servers_answer_every_turn_and_tell_of_a_cut(swapjudge, tmp_path, server, provider):
    model = ("--model", f"{provider}/smollm2", "--temperature", 0, "--max-tokens", 4)
    summary = swapjudge("generate", "prompts.jsonl", *model, "--out", "few", server=server)
    assert_answered(tmp_path / "few", summary, 4)
