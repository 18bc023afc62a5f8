"""Public data sets and providers' files whose columns our usual names do not find."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from swapjudge.inputs.columns import FieldNames, fold
from swapjudge.inputs.labels import LabelMap
from swapjudge.inputs.own_csv import TEXT_COLUMNS, is_export, restored
from swapjudge.inputs.problems import RowError, listed, quoted
from swapjudge.inputs.values import as_id, as_string, native
from swapjudge.pairs import Side

_Record = Mapping[Any, Any]
_ONE_HOT = {"winnermodela": "model_a", "winnermodelb": "model_b", "winnertie": "tie"}
_ANSWER_FIELDS = ("answer", "answer_a", "answer_b", "chosen", "rejected")


class KnownSet(NamedTuple):
    name: str
    telling: tuple[str, ...]
    """The columns by which it is known."""
    columns: Mapping[str, str] = {}
    """As with --column."""
    winner: str | None = None
    """The column that `run` takes as the label, and `import` as the winner."""
    labels: Mapping[str, Side] = {}
    rewrite: Callable[[_Record], _Record] | None = None


def _one_hot_winner(record: _Record) -> _Record:
    marks = {
        _ONE_HOT[fold(key)]: "" if native(cell) is None else (as_id(native(cell)) or "").lower()
        for key, cell in record.items()
        if fold(key) in _ONE_HOT
    }
    won = [side for side, mark in marks.items() if mark not in ("", "0", "false")]
    if len(won) > 1 or any(marks[side] not in ("1", "true") for side in won):
        raise RowError(
            f"one winner column must be 1, and they are {listed(marks.values())}. If they are no "
            "labels, pass `--column label=`"
        )
    return {**record, "winner": won[0] if won else None}


def _winner_by_score(record: _Record) -> _Record:
    score = native(record.get("score_0"))
    try:
        lead = None if score in (None, "") else float(as_string(score).replace(",", "."))
    except ValueError:
        raise RowError(f"'score_0' is {quoted(score)}, not a number") from None
    winner = None if lead is None else "a" if lead > 0 else "b" if lead < 0 else "tie"
    return {**record, "winner": winner}


def _post_or_article(record: _Record) -> _Record:
    info = record.get("info")
    if not isinstance(info, Mapping):
        return record
    text = info.get("post") or info.get("article")
    asked = f"Summarize this text.\n\n{info.get('title') or ''}\n\n{text}"
    return {**record, "prompt": asked if text else None}


_FROM_ZERO: LabelMap = {"0": "a", "1": "b"}
_SETS = (
    KnownSet(
        "Chatbot Arena votes",
        ("winner_model_a", "winner_model_b"),
        winner="winner",
        rewrite=_one_hot_winner,
    ),
    KnownSet(
        "PKU-SafeRLHF",
        ("response_0", "response_1", "better_response_id"),
        {"answer_a": "response_0", "answer_b": "response_1"},
        "better_response_id",
        _FROM_ZERO,
    ),
    KnownSet(
        "SHP",
        ("history", "human_ref_A", "human_ref_B", "labels"),
        {"prompt": "history", "answer_a": "human_ref_A", "answer_b": "human_ref_B"},
        "labels",
        {"1": "a", "0": "b"},
    ),
    KnownSet(
        "HelpSteer3",
        ("context", "response1", "response2", "overall_preference"),
        {"prompt": "context"},
        "overall_preference",
        {str(n): "a" if n < 0 else "b" if n else "tie" for n in range(-3, 4)},
    ),
    KnownSet(
        "WebGPT comparisons",
        ("question", "quotes_0", "answer_0", "answer_1", "score_0"),
        {"prompt": "question.full_text", "answer_a": "answer_0", "answer_b": "answer_1"},
        "winner",
        rewrite=_winner_by_score,
    ),
    KnownSet(
        "OpenAI's summary comparisons",
        ("info", "summaries", "choice"),
        {
            "answer_a": "summaries.0.text",
            "answer_b": "summaries.1.text",
            "model_a": "summaries.0.policy",
            "model_b": "summaries.1.policy",
        },
        "choice",
        _FROM_ZERO,
        _post_or_article,
    ),
    KnownSet(
        "OpenAI's preference format",
        ("input", "preferred_output", "non_preferred_output"),
        {"chosen": "preferred_output", "rejected": "non_preferred_output"},
    ),
    KnownSet(
        "OpenAI's batch output",
        ("custom_id", "response", "error"),
        {"id": "custom_id", "answer": "response.body"},
    ),
    KnownSet(
        "Anthropic's batch results",
        ("custom_id", "result"),
        {"id": "custom_id", "answer": "result.message"},
    ),
    KnownSet("OpenAI's batch input", ("custom_id", "body"), {"id": "custom_id", "prompt": "body"}),
    KnownSet(
        "Anthropic's batch requests",
        ("custom_id", "params"),
        {"id": "custom_id", "prompt": "params"},
    ),
)
_EXPORTED_FIELDS = {
    **{name: name for name in ("id", "prompt_id", "model_a", "model_b", "stratum", "label")},
    **{name: name for name in (*TEXT_COLUMNS, "judge", "winner_ab", "winner_ba")},
    **{f"error_{order}": f"problem_{order}" for order in ("ab", "ba")},
}


def known_set(record: _Record, names: FieldNames, chosen: Mapping[str, str]) -> KnownSet | None:
    """The set that a source's first record belongs to, fitted to the reader's `names`.

    What the user has `chosen` stands, and so does what the usual names find.
    """
    if is_export(record) and "model_a" in names:
        # The user's own columns were not shown to the judge before, whatever they are called.
        columns = {field: _EXPORTED_FIELDS.get(field, "") for field in names}
        rewrite = partial(restored, keeps_explanations="winner_ab" in names)
        return KnownSet("an export", (), columns, None, {"a": "a", "b": "b"}, rewrite)
    folded = set(map(fold, record))
    found = next((one for one in _SETS if folded.issuperset(map(fold, one.telling))), None)
    if found is None or not names.keys() >= found.columns.keys():
        return None
    if _is_plain(found, record, folded, names) or any(
        field in chosen and fold(chosen[field]) != fold(found.columns.get(field, chosen[field]))
        for field in _ANSWER_FIELDS
    ):
        return None
    columns, field = dict(found.columns), "winner" if "winner" in names else "label"
    if found.winner is None:
        return found
    has_own = not folded.isdisjoint(map(fold, (field, "winner", *names.get(field, ()))))
    if field in chosen or has_own or "answer_a" not in names:
        kept = None if found.winner == "winner" else found.rewrite
        return found._replace(labels={}, rewrite=kept) if columns else None
    return found._replace(columns=columns | {field: found.winner})


def _is_plain(found: KnownSet, record: _Record, folded: set[str], names: FieldNames) -> bool:
    """A file made from one of these sets may keep its columns beside prompts and answers."""
    for field in ("prompt", "answer", "chosen"):
        theirs = {fold(name) for name in (field, *names.get(field, ()))} & folded
        own = set(map(fold, found.telling))
        if theirs - own and (field != "prompt" or field in found.columns):
            return True
    response = record.get("response")
    return "answer" in found.columns and isinstance(response, str) and '"body"' not in response
