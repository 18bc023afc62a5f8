"""The side that a user's label names."""

from collections.abc import Sequence
from functools import lru_cache

from swapjudge.inputs.columns import fold
from swapjudge.inputs.problems import RowError, quoted
from swapjudge.pairs import Side

_NOUNS = ("", "model", "answer", "response", "output", "assistant")
_WORDS: dict[str, Side] = {
    **dict.fromkeys([*(f"{noun}a" for noun in _NOUNS), "first", "a>b", "a>>b"], "a"),
    **dict.fromkeys([*(f"{noun}b" for noun in _NOUNS), "second", "b>a", "b>>a"], "b"),
    **dict.fromkeys(["tie", "tied", "draw", "equal", "same", "a=b", "both", "neither"], "tie"),
    **dict.fromkeys(["bothgood", "bothbad", "tie(bothbad)"], "tie"),
}
_SIDES: tuple[Side, Side] = ("a", "b")


@lru_cache(maxsize=1024)
def side_of(label: str, models: Sequence[str], columns: Sequence[str]) -> Side:
    """`models` and `columns` are the names of A's and B's models and answer columns."""
    word = fold(label).strip("[]*.")
    sides = {_WORDS[word]} if word in _WORDS else set()
    for names in (models, columns):
        sides |= {
            side for side, name in zip(_SIDES, names, strict=True) if fold(name) == fold(label)
        }
    # Only numbered columns say what a number means: elsewhere 1 is A to some and B to others.
    if [name[-1:] for name in columns] == ["1", "2"]:
        numbered = {f"{noun}{n}": side for noun in _NOUNS for n, side in enumerate(_SIDES, 1)}
        sides |= {numbered[word]} if word in numbered else set()
    if len(sides) != 1:
        raise RowError(
            f"is {quoted(label)}, which does not say which side won. Write a, b or tie, "
            "or pass `--column label=` if this column is no label"
        )
    return sides.pop()
