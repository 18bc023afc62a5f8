"""`swapjudge label`."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from swapjudge.analysis.label.opening import open_panel, whole_input
from swapjudge.analysis.label.page import label_page
from swapjudge.errors import SettingsError
from swapjudge.fields import Positive, Settings, setting
from swapjudge.inputs.problems import printable
from swapjudge.jobs.common.label_draw import draw, draw_order, judged_rows
from swapjudge.jobs.common.pair_items import PairItems
from swapjudge.keywords import PathLike
from swapjudge.report.html.page_file import PageFile, write_page
from swapjudge.report.text import count, names
from swapjudge.runner.progress import Progress
from swapjudge.stats.estimates import MIN_PROMPTS
from swapjudge.store.label_keys import has_texts
from swapjudge.store.table import PairTable

_TELLING_NAME = re.compile(r"[^\W\d_]{2}.*\d")  # gpt-4; a name such as "new" is in any text


class LabelSettings(Settings):
    sample: Positive = setting(60, "How many pairs to label. A larger draw extends a smaller.", "N")
    out: PageFile = setting(Path("label.html"), "The page to write.", "FILE")
    quiet: bool = setting(False, "Show no notes.")


def write_label_page(folder: PathLike, settings: LabelSettings) -> Path:
    with open_panel(folder) as panel:
        items = panel.members[0].items
        table, run, judged = items.table, items.stored.folder, judged_rows(panel)
        if settings.out.resolve() == run.report.resolve():
            raise SettingsError(f"{settings.out} is the run's report. Choose another --out.")
        if not judged:
            raise SettingsError(
                f"{run.path} has no judged pair, so no label could check a verdict."
            )
        order = draw_order(table, judged, items.stored.manifest.seed)
        if not order:
            raise SettingsError(
                f"{run.path} was imported without its prompts or answers, so there is nothing to "
                "show. Import it with them, or give `report --labels` a sheet of ids and labels."
            )
        rows = draw(table, order, settings.sample)
        page = label_page(panel, rows, drawn_from=len(whole_input(panel)))
        notes = [*_on_the_draw(table, judged, order, rows), *_on_names(items, rows)]
    write_page([page.encode()], settings.out)
    note = Progress(quiet=settings.quiet).note
    for line in (
        f"{settings.out} holds {count(len(rows), 'pair')}, of {len(judged):,} that are judged.",
        *notes,
        "Send it to whoever will label. Then give the file that it saves to "
        f"`swapjudge report {shlex.quote(str(run.path))} --labels FILE`.",
    ):
        note(printable(line))
    return settings.out


def _on_the_draw(
    table: PairTable, judged: list[int], order: list[int], rows: list[int]
) -> Iterator[str]:
    if lacking := sum(not has_texts(table, row) for row in judged):
        yield f"The draw leaves out {count(lacking, 'judged pair')} without texts."
    if asked := sum(map(table.votes.is_drawn, rows)):
        more = " A larger --sample adds new pairs." * (asked == len(rows) < len(order))
        yield (
            f"Labels are stored for {asked:,} of them. Whoever gave those is not asked again, and "
            f"anyone else gets them last.{more}"
        )
    if (needed := _size_for_win_rates(table, draw(table, order, len(order)))) > len(rows):
        yield (
            f"A matchup's corrected win rate needs labels on {MIN_PROMPTS} prompts. It takes "
            f"--sample {needed} to have those wherever there are so many."
        )


def _size_for_win_rates(table: PairTable, order: list[int]) -> int:
    prompts: Counter[frozenset[str]] = Counter()
    seen, size = set(), 0
    for place, row in enumerate(order, 1):
        matchup = frozenset((table.models_a[row], table.models_b[row]))
        if prompts[matchup] < MIN_PROMPTS and (matchup, table.prompt_ids[row]) not in seen:
            seen.add((matchup, table.prompt_ids[row]))
            prompts[matchup] += 1
            size = place if prompts[matchup] == MIN_PROMPTS else size
    return size


def _on_names(items: PairItems, rows: list[int]) -> Iterator[str]:
    """A label is for the whole text, so a name in it is not blanked out."""
    table, found, pairs = items.table, set(), 0
    for row in rows:
        texts = str([items.text(text) for text in table.hashes(row)[:4]]).casefold()
        models = filter(_TELLING_NAME.search, (table.models_a[row], table.models_b[row]))
        named = {model for model in models if model.casefold() in texts}
        found |= named
        pairs += bool(named)
    if found:
        yield (
            f"The texts of {count(pairs, 'pair')} name {names(sorted(found))}, which may give a "
            "model away. They are shown as they are."
        )
