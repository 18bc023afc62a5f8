"""The side that a user's label names."""

from collections.abc import Sequence
from functools import lru_cache

from swapjudge.inputs.columns import fold
from swapjudge.pairs import Side

_NOUNS = ("", "model", "answer", "response", "output", "assistant")
_WORDS: dict[str, Side] = {
    **dict.fromkeys([*(f"{noun}a" for noun in _NOUNS), "first", "a>b", "a>>b"], "a"),
    **dict.fromkeys([*(f"{noun}b" for noun in _NOUNS), "second", "b>a", "b>>a"], "b"),
    **dict.fromkeys(["tie", "tied", "draw", "equal", "same", "a=b", "both", "neither"], "tie"),
    **dict.fromkeys(["bothgood", "bothbad", "tie(bothbad)", "tie(inconsistent)"], "tie"),
}
_SIDES: tuple[Side, Side] = ("a", "b")
_NUMBERS = {f"{noun}{n}": side for noun in _NOUNS for n, side in enumerate(_SIDES, 1)}


@lru_cache(maxsize=1024)
def side_of(
    label: str, models: Sequence[str], columns: Sequence[str], *, numbered: bool = False
) -> Side | None:
    """`models` and `columns` are the names of A's and B's. None if the label names no one side.

    With `numbered`, the caller makes sure that 1 is A and 2 is B.
    """
    word = fold(label).strip("[]*.")
    sides = {_WORDS[word]} if word in _WORDS else set()
    for names in (models, columns):
        sides |= {
            side for side, name in zip(_SIDES, names, strict=True) if fold(name) == fold(label)
        }
    # Only numbered columns say what a number means: elsewhere 1 is A to some and B to others.
    if numbered or are_numbered(columns):
        sides |= {_NUMBERS[word]} if word in _NUMBERS else set()
    return sides.pop() if len(sides) == 1 else None


def are_numbered(columns: Sequence[str]) -> bool:
    return [name[-1:] for name in columns] == ["1", "2"]
