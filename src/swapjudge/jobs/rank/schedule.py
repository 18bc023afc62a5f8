"""The pairs of a leaderboard: those that earlier commands chose, and each further round.

Chosen pairs are stored, and never chosen again from the verdicts. So a retried call, another
verdict pattern or a new model cannot turn the run away from calls that are paid for.
"""

import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from swapjudge.cancelling import check_cancelled
from swapjudge.errors import InputError
from swapjudge.inputs.read import read_answer_set
from swapjudge.inputs.rows import Source
from swapjudge.jobs.common.answer_faults import checked_answers
from swapjudge.jobs.common.pair_input import PairIntake
from swapjudge.jobs.common.pair_items import PairItems
from swapjudge.jobs.rank.history import joined, sent_pairs, stored_pairs
from swapjudge.jobs.rank.pairing import Game, Pairing
from swapjudge.jobs.rank.settings import RankSettings
from swapjudge.pairs import content_id
from swapjudge.stats.ratings import MAX_MODELS, fit_ratings, games_of_passes
from swapjudge.stats.sampling import stratified_order
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import BOTH, PairTable

# Equal answers need no call, so no limit would end a run of them. It ends past this many pairs, if
# it has made this many for each call.
_MANY_PAIRS, _PAIRS_PER_CALL = 50_000, 20


class Schedule:
    """Reads the answers, and adds pairs of them to the run's table."""

    def __init__(
        self,
        stored: StoredRun,
        sources: Sequence[Source],
        settings: RankSettings,
        note: Callable[[str], None],
    ) -> None:
        file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as this does
        weakref.finalize(self, file.close)
        self._answers = read_answer_set(
            sources, file, questions=settings.questions, columns=settings.column, note=note
        )
        self.models = self._answers.models
        if len(self.models) > MAX_MODELS:
            raise InputError(
                f"The input has {len(self.models):,} models, and a leaderboard holds at most "
                f"{MAX_MODELS:,}. If the model column holds something else, pass `--column model=`."
            )
        self._stored, self._strips = stored, settings.strip_thinking
        self._intake = PairIntake(stored)
        items = self._answers.items
        ids, strata = [item.id for item in items], [item.stratum for item in items]
        self._items = [items[n] for n in stratified_order(ids, strata, stored.manifest.seed)]
        self.answered = self._answers.answered(self._items)
        self.input_hash = self._check_answers(note)
        self.pairs = PairItems(stored, PairTable())
        self._games: list[Game] = []
        """One for each row of the table."""
        self._set_aside: PairTable | None = None
        self._set_aside_path = stored.folder.inputs / "set-aside.jsonl"
        self._number = {model: n for n, model in enumerate(self.models)}
        self._by_id = {item.id: n for n, item in enumerate(self._items)}
        self._by_text: dict[bytes, list[int]] = {}
        for n, item in enumerate(self._items):
            self._by_text.setdefault(item.opening, []).append(n)

    def _check_answers(self, note: Callable[[str], None]) -> str:
        """Every answer, before any money is spent. Their hash is the same in any order."""
        manifest, pairs = self._stored.manifest, self._answers.covering_pairs()
        content = 0
        omissions = self._answers.omissions
        for pair in checked_answers(
            pairs, manifest, strip_thinking=self._strips, note=note, omissions=omissions
        ):
            self._intake.check(pair)
            content ^= int(content_id(pair), 16)
        self._intake.finish(note)
        return content_id(f"{content:x}", str(manifest.seed))

    def add_round(self) -> list[int]:
        """The rows that are new or have gained an order; none if there is nothing left to judge."""
        table = self.pairs.table
        if len(table) > _MANY_PAIRS and len(table) > _PAIRS_PER_CALL * self._distinct_calls():
            return []
        evidence = self.pairs.evidence()
        games = games_of_passes(evidence, np.ones(len(evidence)))
        places = np.array([self._number[model] for model in evidence.models], dtype=int)
        fit = fit_ratings(games._replace(a=places[games.a], b=places[games.b]))
        chosen = Pairing(self.answered, self._games, self._stored.manifest.seed).next_round(fit)
        if not chosen:
            return self._add_second_orders()
        for game in chosen:
            check_cancelled()
            self._add(game)
        return list(range(len(table) - len(chosen), len(table)))

    def _add_second_orders(self) -> list[int]:
        rows = [row for row in range(len(self._games)) if len(self.pairs.planned(row)) == 1]
        for row in rows:
            (first,) = self._games[row].orders
            self.pairs.table.orders[row] = (first, 1 - first)
            self._games[row] = self._games[row]._replace(orders=(first, 1 - first))
        return rows

    def _distinct_calls(self) -> int:
        rows = range(len(self._games))
        return len({key for row in rows for key in self.pairs.keys(row, self.pairs.planned(row))})

    def _add(self, game: Game) -> None:
        pair = self._answers.pair(self._items[game.item], game.a, game.b)
        if self._strips:  # its faults are in the manifest already
            scratch = self._stored.manifest.model_copy()
            (pair,) = checked_answers([pair], scratch, strip_thinking=True, note=lambda _: None)
        self._intake.add(pair, self.pairs.table)
        self.pairs.table.orders[-1] = game.orders
        self._games.append(game)

    def carry_over(self, *, is_same_input: bool, note: Callable[[str], None]) -> None:
        """Take up the folder's pairs. Those that the input no longer makes are set aside.

        After a change of input, the part of the last round that was never sent is chosen anew.
        """
        stored, taken = self._stored, set[tuple[int, int, int]]()
        last = stored_pairs(stored, stored.folder.pairs, note)
        last = last if is_same_input else sent_pairs(last)
        lost = [row for row in range(len(last.table)) if not self._take_up(last, row, taken)]
        aside = stored_pairs(stored, self._set_aside_path, note)
        for row in range(len(aside.table)):
            self._take_up(aside, row, taken)
        if lost:
            self._set_aside = joined(aside, last, lost)
            note(
                f"The input lacks or has changed the answers of {len(lost):,} of the judged pairs. "
                "Those are set aside, and count again if the answers come back."
            )

    def _take_up(self, earlier: PairItems, row: int, taken: set[tuple[int, int, int]]) -> bool:
        """Adds this pair, if the input still makes the same calls for it."""
        check_cancelled()
        for game in self._like(earlier.table, row):
            if game[:3] not in taken:
                self._add(game)
                if self.pairs.keys(len(self._games) - 1, BOTH) == earlier.keys(row, BOTH):
                    taken.add(game[:3])
                    return True
                self._games.pop()
                self.pairs.table.pop()
        return False

    def _like(self, table: PairTable, row: int) -> Iterator[Game]:
        """The prompt is found by its id, or else by its text, as a new file can change the ids."""
        a, b = self._number.get(table.models_a[row]), self._number.get(table.models_b[row])
        if a is None or b is None:
            return
        items = [self._by_id[table.ids[row]]] if table.ids[row] in self._by_id else []
        opening = table.hashes(row).prompt
        if not items or self._items[items[0]].opening != opening:
            items += self._by_text.get(opening, [])
        for item in items:
            if self.answered[a, item] and self.answered[b, item]:
                yield Game(item, a, b, table.orders[row])

    def save(self) -> None:
        """In an order that leaves every judged pair in one file or the other after a crash."""
        self._stored.texts.commit()
        if self._set_aside:
            self._set_aside.write(self._set_aside_path)
            self._set_aside = None
        self.pairs.table.write(self._stored.folder.pairs)
