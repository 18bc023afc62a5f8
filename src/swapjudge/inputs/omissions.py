"""What the input lacks. The figures cannot show it, so the summary has to."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Omissions:
    """Filled in as the input is read. The counters go by model."""

    not_generated: Counter[str] = field(default_factory=Counter)
    """Answers that `generate` was to write, and did not."""
    unanswered: Counter[str] = field(default_factory=Counter)
    """Prompts that --skip-unmatched leaves out for all, since this model lacks them."""
    skipped_prompts: int = 0
    prompts: int = 0
    """With the skipped ones."""
