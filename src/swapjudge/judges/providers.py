"""The providers that `--judge PROVIDER/MODEL` knows, and where their address and key come from."""

import os
from dataclasses import dataclass
from typing import Literal

from yarl import URL

from swapjudge.errors import SettingsError


@dataclass(frozen=True)
class Provider:
    url: str | None
    key_variable: str | None = None
    url_variable: str | None = None
    prices: str | None = None
    """Its name in genai-prices."""
    dialect: Literal["openai", "anthropic"] = "openai"
    needs_key: bool = True
    concurrency: int = 64
    has_batches: bool = False

    def address(self, given: str | None) -> URL:
        text = given or os.environ.get(self.url_variable or "") or self.url
        if not text:
            raise SettingsError(f"This provider needs --base-url or {self.url_variable}.")
        try:
            url = URL(text.strip())
        except ValueError:
            url = URL()
        if url.scheme not in ("http", "https") or not url.host or url.user or url.password:
            raise SettingsError(
                "--base-url must look like http://localhost:8000/v1, with no user or password."
            )
        path = url.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/messages")
        if self.dialect == "anthropic":
            path = path.removesuffix("/v1") + "/v1"
        bare = "/openai/v1" if self.prices == "azure" else "/v1"
        return url.with_path(path or bare).with_query(url.query)

    def is_own(self, address: URL) -> bool:
        return self.url is not None and address.host == URL(self.url).host

    def key(self, address: URL) -> str | None:
        key = os.environ.get(self.key_variable or "", "").strip()
        if not key and self.needs_key and self.is_own(address):
            raise SettingsError(f"Set {self.key_variable}, or give --base-url for another server.")
        if not (key.isascii() and key.isprintable()):
            raise SettingsError(f"{self.key_variable} holds characters that no key has.")
        return key or None


PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL", "openai", has_batches=True
    ),
    "anthropic": Provider(
        "https://api.anthropic.com/v1",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_BASE_URL",
        "anthropic",
        dialect="anthropic",
        has_batches=True,
    ),
    "azure": Provider(None, "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT", "azure"),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", prices="google"
    ),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", prices="openrouter"
    ),
    "vllm": Provider("http://localhost:8000/v1", "VLLM_API_KEY", needs_key=False),
    # These two serve few requests at once, and time spent in their queue counts as ours.
    "ollama": Provider("http://localhost:11434/v1", needs_key=False, concurrency=4),
    "llamacpp": Provider(
        "http://localhost:8080/v1", "LLAMA_API_KEY", needs_key=False, concurrency=8
    ),
}
