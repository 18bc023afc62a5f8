import pytest
from support import write_rows

import swapjudge
from swapjudge.testing import SimulatedJudge, SimulatedProvider, synthetic_pairs


@pytest.fixture
def second():
    """Another provider, whose judge is more biased."""
    with SimulatedProvider(judge=SimulatedJudge(bias=0.4, seed=1)) as simulated:
        yield simulated


@pytest.fixture
def pairs(tmp_path):
    return lambda n=40, **kind: write_rows(tmp_path / "pairs.jsonl", synthetic_pairs(n, **kind))


@pytest.fixture
def ask(provider, out):
    def ask(source, **settings):
        usual = {"base_url": provider.url, "price": "1,4", "out": out, "quiet": True}
        usual |= {} if settings.keys() & {"judges", "config"} else {"judge": "openai/sim"}
        return swapjudge.run(source, **usual | settings)

    return ask
