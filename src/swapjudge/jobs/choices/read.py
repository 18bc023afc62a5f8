"""Users' sources to choices: a prompt, its options and perhaps the right one."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

import orjson

from swapjudge.errors import InputError, SettingsError
from swapjudge.inputs.columns import FieldNames, field_names, with_other_columns
from swapjudge.inputs.layouts import PAIR_NAMES
from swapjudge.inputs.pair_rows import prompt_fields, prompt_of
from swapjudge.inputs.problems import Place, Problems, RowError, listed, quoted
from swapjudge.inputs.row import Row
from swapjudge.inputs.rows import Source, read_rows
from swapjudge.inputs.sources import expand
from swapjudge.inputs.texts import as_prompt
from swapjudge.inputs.values import as_id, as_name, as_string, native
from swapjudge.pairs import Text, content_id

_MOST = len(ascii_lowercase)
_SEPARATORS = ("\n", "|", ";", ",")
_LONGEST_LITERAL = 100_000  # characters; Python's parser is slow and greedy on more
_NUMBER = re.compile(r"-?[0-9]+")
# Without s, as option_s would match the column `options`.
_LETTERS = {n: letter for n, letter in enumerate(ascii_lowercase, 1) if letter != "s"}
# Past the limit, so that a column too many is an error and not left out.
_OPTION_COLUMNS: FieldNames = {
    f"option_{n}": (
        f"choice_{n}",
        *(f"{noun}_{_LETTERS.get(n, n)}" for noun in ("option", "choice")),
    )
    for n in range(_MOST + 2)
}
_NAMES: FieldNames = {
    **{name: PAIR_NAMES[name] for name in ("id", "prompt_id", "input", "messages", "stratum")},
    "prompt": (*PAIR_NAMES["prompt"], "text"),
    "options": ("choices",),
    "label": ("answer", "expected"),
    **_OPTION_COLUMNS,
}
_ALWAYS_READ = frozenset(_NAMES) - {"prompt", "input", "messages"}


@dataclass(slots=True, kw_only=True)
class Choice:
    id: str
    prompt_id: str
    prompt: Text
    options: Sequence[str]
    label: int | None
    """The right option's place in `options`."""
    stratum: str | None
    extra: Mapping[str, Any]


def read_choices(
    sources: Sequence[Source],
    *,
    options: Sequence[str] = (),
    columns: Mapping[str, str] = {},
    note: Callable[[str], None],
) -> Iterator[Choice]:
    """`options` are for rows that have none. Bad input raises one `InputError` at the end."""
    try:
        shared = _checked(_listing(options[0] if len(options) == 1 else options)) if options else []
    except RowError as error:
        raise SettingsError(f"--options: {error}.") from None
    problems, ids, found = Problems(), _Ids(), set[str]()
    for named in expand(sources, None, problems):
        rows = read_rows(named, _NAMES, problems, columns=columns, note=note)
        for number, row in enumerate(rows):
            if not number:
                note(_description(named.name, row))
            found.update(row.columns.key_of)
            try:
                choice = _choice_of(row, shared)
                choice.id = ids.claim(choice, row.place)
            except RowError as error:
                problems.add(row.place, error)
            if not problems.count:
                yield choice
    if not (found or problems.count):
        raise InputError("The input holds no rows with options.")
    problems.add_unknown_columns(columns, found)
    problems.check()


def place_of(text: str, options: Sequence[str]) -> int | None:
    """The option that a text names; letter case matters only where it tells options apart."""
    for spelling in (str.strip, lambda text: text.casefold().split()):
        wanted = spelling(text)
        places = [place for place, option in enumerate(options) if spelling(option) == wanted]
        if len(places) == 1:
            return places[0]
    return None


class _Ids:
    """Gives each row an id of its own, and refuses one that is repeated."""

    def __init__(self) -> None:
        self._places: dict[str, Place] = {}
        self._copies: Counter[str] = Counter()

    def claim(self, choice: Choice, place: Place) -> str:
        """Copies of a row that has no id are numbered: ID, ID-2, ID-3."""
        if not choice.id:
            extra = orjson.dumps(choice.extra, option=orjson.OPT_SORT_KEYS).decode()
            names = choice.prompt_id, choice.stratum, choice.label
            made_up = content_id(choice.prompt, choice.options, *names, extra)
            self._copies[made_up] += 1
            return made_up if self._copies[made_up] == 1 else f"{made_up}-{self._copies[made_up]}"
        if (first := self._places.setdefault(choice.id, place)) is not place:
            raise RowError(f"id {quoted(choice.id)} is repeated from {first}")
        return choice.id


def _read_fields(row: Row) -> frozenset[str]:
    return _ALWAYS_READ.union(prompt_fields(row.columns))


def _description(source: str, row: Row) -> str:
    fields = _read_fields(row)
    used = ", ".join(field_names(row.columns.keys_of(fields))) or "unknown"
    return with_other_columns(f"{source}: columns {used}", row.columns.others(fields))


def _choice_of(row: Row, shared: Sequence[str]) -> Choice:
    prompt = prompt_of(row)
    if not prompt:
        row.need((*prompt_fields(row.columns), "prompt")[0], as_prompt)
        raise RowError("the prompt is empty")
    own = _own_options(row)
    if not (own or shared):
        raise RowError(
            "has no options. Give them in a column `options`, in `option_1`, `option_2` and so on, "
            "or for all rows with --options"
        )
    options = _checked(own) if own else shared
    return Choice(
        id=row.get("id", as_id) or "",
        prompt_id=row.get("prompt_id", as_id) or content_id(prompt),
        prompt=prompt,
        options=options,
        label=row.get("label", lambda value: _label(value, options)),
        stratum=row.get("stratum", as_name),
        extra=row.extra(_read_fields(row)),
    )


def _own_options(row: Row) -> list[str]:
    cells = (row.get(field, _option) for field in _OPTION_COLUMNS if row.has(field))
    apart, together = list(filter(None, cells)), row.get("options", _listing)
    if apart and together:
        raise RowError("has options both in one column and in a column each")
    return together or apart


def _option(value: object) -> str:
    """A whole number that a spreadsheet or pandas made a float is that whole number."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return as_string(value).strip()


def _listing(value: object) -> list[str]:
    if isinstance(value, str):
        value = _split(value.strip())
    if not isinstance(value, list | tuple):
        raise RowError("is not a list of options")
    return [_option(native(item)) for item in value]


def _split(cell: str) -> object:
    """A list as JSON or Python writes it, or else the parts between the strongest separator."""
    if cell.startswith("[") and cell.endswith("]"):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(cell)
        # Python reads numpy's ['a' 'b'] as one joined text.
        if len(cell) <= _LONGEST_LITERAL and not re.search(r"""['"]\s+['"]""", cell):
            with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
                return ast.literal_eval(cell)
        raise RowError('is in brackets, but no list such as ["one", "two"]')
    separator = next((mark for mark in _SEPARATORS if mark in cell), "\n")
    return [part for part in cell.split(separator) if part.strip()]


def _checked(options: list[str]) -> list[str]:
    if not 2 <= len(options) <= _MOST:
        raise RowError(f"there must be 2 to {_MOST} options, and there are {len(options):,}")
    if "" in options:
        raise RowError(f"option {options.index('') + 1} is empty")
    if repeated := [option for option, times in Counter(options).items() if times > 1]:
        raise RowError(f"the option {quoted(repeated[0])} is repeated")
    return options


def _label(value: object, options: Sequence[str]) -> int | None:
    if not (text := _option(value)):
        return None
    place = place_of(text, options)
    if place is None and _NUMBER.fullmatch(text):
        raise RowError(
            f"is {quoted(text)}, which is no option's text. A place might count from 0 or from 1, "
            "so give the option itself"
        )
    if place is None:
        raise RowError(f"is {quoted(text)}, which is none of the options {listed(options)}")
    could_be_place = type(value) in (int, float) and text in map(str, range(len(options) + 1))
    # In options such as 1 to 5, the number is the option and its place at once.
    if could_be_place and int(text) not in (place, place + 1):
        raise RowError(
            f"is the number {text}, which could be that option or an option's place. "
            f'For the option, give it as text: "{text}"'
        )
    return place
