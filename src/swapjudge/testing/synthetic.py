"""Pairs whose true result is known."""

import random
from collections.abc import Sequence

_FILLER = " and so on"


def synthetic_pairs(
    n: int,
    *,
    win_rate: float = 0.5,
    strata: Sequence[str] = ("code", "maths", "writing"),
    size: int = 0,
    seed: int = 0,
) -> list[dict[str, str]]:
    """Rows in which answer A is the better in exactly round(n * win_rate), and B in the rest.

    The three texts of a row are padded to `size` bytes together.
    """
    if not 0 <= win_rate <= 1:
        raise ValueError(f"win_rate must be between 0 and 1, not {win_rate}")
    rng = random.Random(seed)
    a_wins = set(rng.sample(range(n), round(n * win_rate)))
    filler = _FILLER * (size // len(_FILLER))
    rows = []
    for index in range(n):
        low, high = sorted(rng.sample(range(100), 2))
        a, b = (high, low) if index in a_wins else (low, high)
        prompt = f"Question {index}?"
        answer_a, answer_b = (f"Answer {index}, quality={value / 100:.2f}" for value in (a, b))
        spare = max(0, size - len(prompt + answer_a + answer_b))
        rows.append(
            {
                "id": f"pair-{index}",
                "prompt": prompt + filler[: spare % 2],
                "answer_a": answer_a + filler[: spare // 2],
                "answer_b": answer_b + filler[: spare // 2],
                "stratum": strata[index % len(strata)],
            }
        )
    return rows
