"""Holds judgments on disk until all rows are read, then gives each pair once."""

import pickle
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import zip_longest
from typing import IO

from swapjudge.inputs.problems import Place, Problems, listed, quoted
from swapjudge.jobs.imported.judgments.judgment import Judgment, JudgmentLayout
from swapjudge.pairs import Pair, content_id

_Key = tuple[str, str, str]
_FEW_VALUES = 50  # a column with more is no help to --where


class JudgmentBuffer:
    """Keeps judgments in a temporary file, and joins or numbers the rows of one pair."""

    def __init__(self, file: IO[bytes], layout: JudgmentLayout) -> None:
        self.layout = layout
        self.anonymous = 0
        """Rows with neither an id nor a text, which can only be numbered."""
        self.superseded = 0
        self.repeated = 0
        """Pairs that are kept although an earlier one has their id and models."""
        self._file = file
        self._size = 0
        self._offsets: dict[_Key, list[int]] = defaultdict(list)
        self._made_up: set[str] = set()

    def put(self, judgment: Judgment) -> None:
        """Everything is put before anything is fetched."""
        pair = judgment.pair
        if not pair.id:
            pair.id = self._made_up_id(pair)
            pair.prompt_id = pair.prompt_id or pair.id
        a, b = sorted((pair.model_a, pair.model_b))
        self._offsets[pair.id, a, b].append(self._size)
        self._size += self._file.write(pickle.dumps(judgment))

    def _made_up_id(self, pair: Pair) -> str:
        """Of the texts alone, and alike in both orders, so that every judge's rows get the same."""
        if not pair.prompt_id and pair.answer_a is None:
            self.anonymous += 1
            return f"row-{self.anonymous}"
        answers = sorted(map(content_id, (pair.answer_a, pair.answer_b)))
        made_up = content_id(pair.prompt_id, pair.prompt, pair.extra.get("turn"), *answers)
        self._made_up.add(made_up)
        return made_up

    def by_judge(self) -> dict[str | None, "JudgmentBuffer"]:
        """Each judge's rows, as if they had been put alone."""
        parts: dict[str | None, JudgmentBuffer] = {}
        for key, offsets in self._offsets.items():
            for offset in offsets:
                if (judge := self._fetch(offset).judge) not in parts:
                    parts[judge] = JudgmentBuffer(self._file, self.layout)
                    parts[judge]._made_up = self._made_up
                parts[judge]._offsets[key].append(offset)
        return parts

    def shares_a_pair_with_all(self, others: Collection["JudgmentBuffer"]) -> bool:
        return any(all(key in other._offsets for other in others) for key in self._offsets)

    def sample(self, size: int) -> list[Judgment]:
        """Spread evenly over the ids, whatever the order of the rows."""
        keys = sorted(self._offsets)
        return [self._fetch(self._offsets[key][0]) for key in keys[:: len(keys) // size + 1]]

    def settle_repeats(self, problems: Problems, *, has_index: bool) -> bool:
        """False at the first fault: what is wrong with one is usually wrong with thousands."""
        for (given, *_), offsets in self._offsets.items():
            if len(offsets) == 1 or given in self._made_up:
                continue
            rows = {offset: self._fetch(offset) for offset in offsets}
            if fault := _other_prompt(list(rows.values())) or self._keep_latest(rows):
                place, cause = fault
                without_ids = "`--column id= --column idx=`" if has_index else "`--column id=`"
                advice = f"If the id is not a pair's own, pass `--column id=YOURS` or {without_ids}"
                problems.add(place, f"{cause}. {advice}")
                return False
            offsets[:] = rows
        return True

    def _keep_latest(self, rows: dict[int, Judgment]) -> tuple[Place, str] | None:
        """Votes add up. A judge's second reply to a pair replaces the first only if it is later."""
        if self.layout is JudgmentLayout.BATTLES:
            return None
        for model in sorted({row.pair.model_a for row in rows.values()}):
            alike = {offset: row for offset, row in rows.items() if row.pair.model_a == model}
            if len(alike) > 1 and not _are_retries(list(alike.values())):
                return _repeat(list(alike.values()))
            *earlier, _ = sorted((row.time, offset) for offset, row in alike.items())
            self.superseded += len(earlier)
            for _, offset in earlier:
                del rows[offset]
        return None

    def pairs(self, baseline: str | None) -> Iterator[Judgment]:
        """Further pairs of one id and the same models are numbered: ID, ID-2, ID-3."""
        for (given, *models), offsets in self._offsets.items():
            rows = [self._fetch(offset) for offset in offsets]
            if len(rows) > 1:
                rows = sorted(_joined(rows) if self.layout.one_order_a_row else rows, key=_content)
                self.repeated += len(rows) - 1
            number = 1
            for judgment in rows:
                pair = judgment.pair
                while number > 1 and (f"{given}-{number}", *models) in self._offsets:
                    number += 1
                pair.id = given if number == 1 else f"{given}-{number}"
                number += 1
                yield judgment.turned() if pair.model_a == baseline != pair.model_b else judgment

    def _fetch(self, offset: int) -> Judgment:
        self._file.seek(offset)
        judgment: Judgment = pickle.load(self._file)  # our own temporary file
        return judgment


def _content(judgment: Judgment) -> str:
    """Not the verdicts: two imports numbered by those would seem to agree."""
    return repr((judgment.judge, judgment.pair))


def _joined(rows: list[Judgment]) -> Iterator[Judgment]:
    """Two rows are one pair if one judge saw the same answers the other way round."""
    orders: dict[object, tuple[list[Judgment], list[Judgment]]] = defaultdict(lambda: ([], []))
    for row in rows:
        b_first = row.pair.model_a > row.pair.model_b
        pair = row.pair.turned() if b_first else row.pair
        orders[row.judge, content_id(pair.answer_a, pair.answer_b)][b_first].append(row)
    for a_first, b_first_rows in orders.values():
        # Not sorted by verdict: that would make the two orders agree more than they do.
        for one, other in zip_longest(a_first, b_first_rows):
            if one and other:
                one.passes = one.passes[0], other.passes[0]
                one.pair.label = one.pair.label or other.pair.turned().label
                one.pair.extra = {**other.pair.extra, **one.pair.extra}
            yield one or other


def _are_retries(rows: list[Judgment]) -> bool:
    times = {row.time for row in rows}
    return None not in times and len(times) == len(rows) and len({r.judge for r in rows}) == 1


def _other_prompt(rows: list[Judgment]) -> tuple[Place, str] | None:
    asked = [row for row in rows if row.pair.prompt is not None]
    for row in asked:
        if row.pair.prompt != asked[0].pair.prompt:
            return row.place, f"id {quoted(row.pair.id)} has a different prompt at {asked[0].place}"
    return None


def _repeat(rows: list[Judgment]) -> tuple[Place, str]:
    first, second, *_ = rows
    cause = f"id {quoted(first.pair.id)} is repeated, for the same two models, from {first.place}"
    hints = []
    for column in first.pair.extra:
        cells = [row.pair.extra.get(column) for row in rows]
        values = sorted(set(map(str, cells)))
        if 1 < len(values) <= _FEW_VALUES and all(isinstance(c, str | int | float) for c in cells):
            hints.append(f"{quoted(column)} ({listed(values)})")
    if hints:
        cause += f". The rows differ in {'; '.join(hints[:3])}. Keep one with --where COLUMN=VALUE"
    return second.place, cause
