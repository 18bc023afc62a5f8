import pytest

from swapjudge.errors import SettingsError
from swapjudge.judges.providers import PROVIDERS


@pytest.mark.parametrize(
    ("provider", "given", "address"),
    [
        ("openai", "http://localhost:8000", "http://localhost:8000/v1"),
        ("openai", " http://localhost:8000/v1/ ", "http://localhost:8000/v1"),
        ("openai", "http://localhost/x/chat/completions?v=2", "http://localhost/x?v=2"),
        ("anthropic", "http://localhost/gateway", "http://localhost/gateway/v1"),
        ("anthropic", "http://localhost/v1/messages", "http://localhost/v1"),
        ("azure", "https://localhost/", "https://localhost/openai/v1"),
        ("ollama", None, "http://localhost:11434/v1"),
    ],
)
def test_an_address_is_taken_as_people_write_it(provider, given, address):
    assert str(PROVIDERS[provider].address(given)) == address


def test_an_address_with_a_password_is_refused_without_repeating_it():
    with pytest.raises(SettingsError) as refusal:
        PROVIDERS["openai"].address("http://me:hunter2@localhost/v1")
    assert "hunter2" not in str(refusal.value)


def test_a_key_cannot_add_a_header(monkeypatch):
    provider = PROVIDERS["openai"]
    monkeypatch.setenv("OPENAI_API_KEY", "pasted\n")
    assert provider.key(provider.address(None)) == "pasted"
    monkeypatch.setenv("OPENAI_API_KEY", "key\r\nX-Other: 1")
    with pytest.raises(SettingsError, match="OPENAI_API_KEY"):
        provider.key(provider.address(None))
