"""The real model that tests use. It is fetched and converted once, into the usual caches."""

import pytest

from swapjudge.errors import SettingsError
from swapjudge.judges.local.cache import ready_folder

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


async def require_model():
    try:
        await ready_folder(MODEL)
    except SettingsError as error:
        if "hub" not in str(error):
            raise
        pytest.skip(f"the test model cannot be fetched: {error}")
