"""From a prompt file to a judged report, with a real server as both models and as the judge."""

import json
import os

import pytest
from support import cli, read_rows, write_rows

PROMPTS = [
    {"id": "fish", "category": "nature", "prompt": "Name a fish.", "system": "Be brief."},
    {"id": "story", "category": "writing", "turns": ["Tell a long story.", "Give it a title."]},
]


def test_three_commands_go_from_prompts_to_a_judged_report(tmp_path):
    if not (url := os.environ.get("SWAPJUDGE_TEST_LLAMA_URL")):
        pytest.skip("SWAPJUDGE_TEST_LLAMA_URL is not set; scripts/servers.py starts the servers")
    prompts = write_rows(tmp_path / "prompts.jsonl", PROMPTS)
    environment = os.environ | {"LLAMA_API_KEY": os.environ["SWAPJUDGE_TEST_KEY"]}

    def swapjudge(*arguments):
        done = cli(*arguments, "--base-url", url, "--json", env=environment, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    generate = ("generate", prompts, "--model", "llamacpp/smollm2", "--temperature", 0)
    short = swapjudge(*generate, "--max-tokens", 4, "--name", "short", "--out", "short")
    long = swapjudge(*generate, "--max-tokens", 16, "--name", "long", "--out", "long")
    judge = ("--judge", "llamacpp/smollm2", "--prompt", "local", "--max-tokens", 1)
    judged = swapjudge("run", "long", "short", "--baseline", "short", *judge, "--out", "judged")

    for summary, cap in ((short, 4), (long, 16)):
        fish, story = read_rows(tmp_path / summary["name"] / "answers.jsonl")
        assert (fish["id"], fish["stratum"], len(story["answer"])) == ("fish", "nature", 2)
        assert all([fish["answer"], *story["answer"], story["cut_off"]])
        assert summary["cost"]["calls"] == 3
        assert cap < summary["cost"]["output_tokens"] <= 3 * cap
    assert (judged["status"], judged["pairs"]["total"]) == ("complete", 3)
    assert judged["pairs"]["judged"] >= 2
    assert [judged["matchups"][0][side] for side in ("model_a", "model_b")] == ["long", "short"]
    cut_off = short["answers"]["cut_off"] + long["answers"]["cut_off"]
    assert f"cut off {cut_off} answers" in (tmp_path / "judged" / "report.html").read_text("utf-8")
