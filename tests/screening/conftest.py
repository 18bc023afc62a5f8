from functools import partial

import pytest
from screening import answer_files

from swapjudge.testing import SimulatedJudge, SimulatedProvider

JUDGE = SimulatedJudge(bias=0.05, noise=0.05)


@pytest.fixture(scope="session")
def field(tmp_path_factory):
    return answer_files.write_field(tmp_path_factory.mktemp("screening") / "field")


@pytest.fixture(scope="session")
def unbroken(field):
    """The result of screening `field` with nothing going wrong."""
    with SimulatedProvider(judge=JUDGE) as provider:
        return answer_files.screen(provider, field, field.parent / "unbroken")


@pytest.fixture
def screen(provider, field, out):
    """Screens `field` against the simulated provider, always in the same folder."""
    provider.judge = JUDGE
    return partial(answer_files.screen, provider, field=field, out=out)
