import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

import swapjudge
from swapjudge.testing import SimulatedProvider

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=100
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The libraries that tests compare with are large, and sweeping their objects takes seconds."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session")
def public_data():
    """The public data sets that lie beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BASE_URL", "_OPENAI_ENDPOINT")) or name.startswith(
            ("ANTHROPIC_", "OPENAI_")
        ):
            monkeypatch.delenv(name)


@pytest.fixture
def provider():
    with SimulatedProvider() as simulated:
        yield simulated


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def run(provider, out):
    """`swapjudge.run` against the simulated provider, always in the same folder."""

    def run(*sources, **settings):
        usual = {"judge": "openai/sim", "base_url": provider.url, "out": out, "quiet": True}
        return swapjudge.run(*sources, **usual | settings)

    return run


@pytest.fixture
def flags(provider, out):
    """The same for the command line."""
    return ["--judge", "openai/sim", "--base-url", provider.url, "--out", out]
