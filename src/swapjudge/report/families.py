"""Model families, told from names. Judges tend to favour their own."""

import re

_FAMILIES = {
    "GPT": r"(?:chat)?gpt(?!4all|q|-?j|-?neo)|o[134](?![a-z\d])|davinci",
    "Claude": r"claude|sonnet|opus|haiku",
    "Gemini": r"gemini|gemma|palm|bard(?![a-z])",
    "Llama": r"(?:code|tiny)?llama|vicuna|alpaca",
    "Qwen": r"qwen|qwq",
    "Mistral": r"(?:mi[sx]|minis|codes|magis|devs|pix)tral",
    "DeepSeek": r"deepseek",
    "Grok": r"grok",
    "Command": r"command-?[ra](?![a-z])",
    "Phi": r"phi(?![a-z])",
    "GLM": r"(?:chat)?glm",
    "Kimi": r"kimi",
    "SmolLM": r"smollm",
}
_PATTERNS = {family: re.compile(rf"(?<![a-z\d])(?:{p})") for family, p in _FAMILIES.items()}


def families(model: str) -> set[str]:
    """A provider's prefix says nothing: openai/llama-3 is a Llama, and ollama/qwen3 is not."""
    own_name = model.rpartition("/")[2].lower()
    return {family for family, pattern in _PATTERNS.items() if pattern.search(own_name)}
