"""Writes imported judgments into a run folder, and finds their calls there again."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Literal

import orjson

from swapjudge.cancelling import check_cancelled
from swapjudge.errors import InputError, SettingsError
from swapjudge.inputs.problems import printable, quoted
from swapjudge.jobs.common.groups import check_groups
from swapjudge.jobs.common.pair_items import PairItems
from swapjudge.jobs.imported.judgments.judgment import Judgment
from swapjudge.jobs.imported.judgments.read import Judgments
from swapjudge.jobs.imported.order import order_of
from swapjudge.jobs.imported.replies import ImportedReplies
from swapjudge.pairs import content_id, digest
from swapjudge.report.settings import ReportSettings
from swapjudge.store.folder import RunFolder, replacing
from swapjudge.store.ledger import Ledger
from swapjudge.store.manifest import Manifest
from swapjudge.store.records import JournalLine
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import ABSENT, Orders, PairTable
from swapjudge.store.texts import Texts


class ImportedPairs(PairItems):
    """An imported call is known by its pair and order, since its texts may be missing."""

    @property
    def _is_one_of_several(self) -> bool:
        return len(self.stored.manifest.judges) > 1

    def hashed_keys(self, row: int, orders: Orders) -> list[bytes]:
        pair = self.table.ids[row], self.table.models_a[row], self.table.models_b[row]
        judge = [self.totals.judge.name] * self._is_one_of_several
        return [digest(orjson.dumps((*pair, order, *judge))) for order in orders]

    def planned(self, row: int) -> Orders:
        """The table has the orders of any judge, and this one may lack some."""
        orders = super().planned(row)
        if not self._is_one_of_several:
            return orders
        calls = zip(orders, self.keys(row, orders), strict=True)
        return tuple(order for order, key in calls if key in self.stored.ledger.states)


def store_import(
    folder: RunFolder,
    manifest: Manifest,
    judgments: Judgments,
    replies: Mapping[str | None, ImportedReplies],
    earlier: set[str],
    order: Literal["auto", "random", "fixed"],
) -> PairTable:
    """An earlier import is replaced only if none of its replies is lost by that."""
    layout, first = judgments.buffer.layout, next(iter(replies.values()))
    with closing(Texts(folder.inputs)) as texts:
        rows = _Rows(stored := StoredRun(folder, manifest, texts, Ledger(manifest.judges)))
        with replacing(folder.journal) as journal:
            for number, (judge, its_replies) in enumerate(replies.items()):
                for record in rows.records(number, judgments.pairs(judge), its_replies):
                    journal.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
                    if earlier:
                        earlier.discard(content_id(record["key"], record.get("text")))
                its_replies.finish(layout)
            if earlier:
                raise SettingsError(
                    f"{folder.path} holds another import: {len(earlier):,} of its replies are not "
                    "in this one. Choose another --out, or delete that folder."
                )
            check_groups(stored, rows.table, ReportSettings.model_validate(manifest.report))
            unknown = rows.of_unknown_order
            manifest.order = order_of(rows.table, layout, order, unknown=unknown, note=first.note)
            manifest.write(folder)
            texts.commit()
        rows.table.write(folder.pairs)
    return rows.table


class _Rows:
    """Puts each pair in the table once, however many judges have it."""

    def __init__(self, stored: StoredRun) -> None:
        self.table = PairTable()
        self.of_unknown_order = 0
        self._stored = stored
        self._has_several = len(stored.manifest.judges) > 1
        self._places: dict[tuple[str, str, str], int] = {}

    def records(
        self, judge: int, judgments: Iterator[Judgment], replies: ImportedReplies
    ) -> Iterator[JournalLine]:
        items, total, swapped = ImportedPairs(self._stored, self.table, judge), 0, 0
        for found in judgments:
            check_cancelled()
            row, judgment = self._placed(found, replies)
            passes = {order: recorded for order, recorded in enumerate(judgment.passes) if recorded}
            self.table.orders[row] = tuple(sorted({*self.table.orders[row], *passes}))
            total, swapped = total + 1, swapped + (len(passes) == 2)
            for key, recorded in zip(items.keys(row, tuple(passes)), passes.values(), strict=True):
                yield replies.record(judgment.pair, key, recorded, judge)
        if self._has_several and 2 * swapped < total:
            raise InputError(
                f"{quoted(items.totals.judge.name)} judged most pairs in one order only, and "
                "several judges are compared by both orders. Keep one with `--where judge=NAME`."
            )

    def _placed(self, judgment: Judgment, replies: ImportedReplies) -> tuple[int, Judgment]:
        """Its row, and the judgment with the row's model as A."""
        pair, table = judgment.pair, self.table
        if (pair.id, pair.model_b, pair.model_a) in self._places and pair.model_a != pair.model_b:
            judgment = judgment.turned()
            pair = judgment.pair
        if (row := self._places.get((pair.id, pair.model_a, pair.model_b))) is not None:
            self._check_texts(judgment, row)
            table.labels[row] = table.labels[row] or pair.label
            return row, judgment
        if self._has_several:
            self._places[pair.id, pair.model_a, pair.model_b] = len(table)
        answers = (answer for answer in (pair.answer_a, pair.answer_b) if answer)
        table.add(pair, self._stored.texts, flagged=any(map(replies.prompt.holds_verdict, answers)))
        table.orders[-1] = ()
        self.of_unknown_order += not judgment.order_known
        return len(table) - 1, judgment

    def _check_texts(self, judgment: Judgment, row: int) -> None:
        pair = judgment.pair
        texts = (pair.prompt, pair.answer_a, pair.answer_b)
        for text, known in zip(texts, self.table.hashes(row), strict=False):
            if text is not None and known not in (ABSENT, self._stored.texts.add(text)):
                raise InputError(
                    printable(
                        f"{judgment.place}: pair {quoted(pair.id)} has another prompt or answer "
                        "for another judge. Keep one judge with `--where judge=NAME`."
                    )
                )
