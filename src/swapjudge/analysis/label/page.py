"""The page on which a person labels. Nothing in it depends on ids, models, verdicts or sides."""

from importlib.resources import files
from string import Template
from typing import Any

from swapjudge.jobs.common.pair_items import PairItems
from swapjudge.jobs.common.panel import Panel
from swapjudge.pairs import Text, content_id
from swapjudge.report.html.page import security_policy
from swapjudge.report.html.rows import script_json
from swapjudge.stats.sampling import draws
from swapjudge.store.label_keys import answer_keys, texts_key
from swapjudge.store.table import ABSENT

_USUAL_CRITERIA = "Correctness counts most, then doing exactly what was asked, then clarity."


def label_page(panel: Panel, rows: list[int], *, drawn_from: int) -> str:
    items = panel.members[0].items
    table, seed = items.table, items.stored.manifest.seed
    keys = [texts_key(table, row, table.shown_columns) for row in rows]
    # The draw takes the matchups in turn, so its own order would tell them apart.
    places, coins = draws(keys, seed, "page"), draws(keys, seed, "left")
    shuffled = sorted(zip(map(table.votes.is_drawn, rows), places, rows, keys, coins, strict=True))
    own = (member.items.totals.prompt.spec.criteria for member in panel.members)
    criteria = "\n\n".join(dict.fromkeys(filter(None, own))) or _USUAL_CRITERIA
    data = {
        "page": content_id(sorted(keys), criteria),
        "criteria": criteria,
        "columns": table.shown_columns,
        "drawn_from": drawn_from,
        "pairs": [_pair(items, row, key, turn=coin < 0.5) for *_, row, key, coin in shuffled],
    }
    style, script = _asset("label.css"), _asset("texts.js") + _asset("label.js")
    return Template(_asset("label.html")).substitute(
        policy=security_policy(style, script),
        style=style,
        script=script,
        data=script_json(data).decode(),
    )


def _pair(items: PairItems, row: int, key: str, *, turn: bool) -> dict[str, Any]:
    table, hashes = items.table, items.table.hashes(row)
    answers = sorted(zip(answer_keys(table, row), hashes[1:3], strict=True), reverse=bool(turn))
    shown = zip(table.shown_columns, table.shown(row, table.shown_columns), strict=True)
    votes = table.votes.by_row.get(row, {})
    return {
        "key": key,
        "prompt": _turns(items.text(hashes.prompt)),
        "reference": None if hashes.reference == ABSENT else _turns(items.text(hashes.reference)),
        "shown": [(column, _turns(items.text(text))) for column, text in shown if text != ABSENT],
        "answers": [{"key": name, "turns": _turns(items.text(text))} for name, text in answers],
        # Only names that were typed on a page: a spreadsheet's name may hold a model's.
        "done_by": sorted(person for person, vote in votes.items() if vote.label.drawn_from),
    }


def _turns(text: Text) -> list[tuple[str, str]]:
    return [("", text)] if isinstance(text, str) else [(t["role"], t["content"]) for t in text]


def _asset(name: str) -> str:
    return (files("swapjudge.analysis.label") / "assets" / name).read_text(encoding="utf-8")
