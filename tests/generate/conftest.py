import pytest
from generate.models import answering
from support import read_rows

import swapjudge


@pytest.fixture
def generate(provider, out):
    """`swapjudge.generate` against the simulated provider, always in the same folder."""
    provider.script = answering

    def generate(*sources, how=swapjudge.generate, **settings):
        usual = {"model": "openai/sim", "base_url": provider.url, "price": (1, 4), "out": out}
        return how(*sources, **usual | {"quiet": True} | settings)

    return generate


@pytest.fixture
def written(out):
    return lambda folder=out: {row["id"]: row for row in read_rows(folder / "answers.jsonl")}
