import pytest
from local.tiny_llama import write_checkpoint


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SWAPJUDGE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def checkpoint(tmp_path):
    write_checkpoint(tmp_path / "tiny")
    return tmp_path / "tiny"
