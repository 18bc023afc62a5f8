"""What `swapjudge generate` writes, as the other commands read it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from swapjudge.inputs.problems import Problems
from swapjudge.pairs import Message

KIND, ANSWERS_FILE = "generate", "answers.jsonl"
CUT_OFF, SAMPLE = "cut_off", "sample"


def answers_in(folder: Path, problems: Problems) -> Path | None:
    """The answer file, if `generate` made this folder and has come to an end in it."""
    try:
        manifest = orjson.loads((folder / "run.json").read_bytes())
        if manifest["kind"] != KIND:
            return None
    except (OSError, ValueError, LookupError, TypeError):
        return None
    file = folder / ANSWERS_FILE
    if manifest.get("status") == "running" or not file.exists():
        cause = "its answers are not written yet"
    elif not file.stat().st_size:
        cause = f"it holds no answer, and `swapjudge report {folder}` says why"
    else:
        return file
    problems.add(str(folder), f"{cause}. Let its `swapjudge generate` command finish, or repeat it")
    return None


class Shortfall(NamedTuple):
    lacking: int
    total: int


def shortfall_of(file: Path) -> Shortfall | None:
    """Where every model lacks the same answers, no matching of their files would show it."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        answers = _beside(file, "summary.json")["answers"]
        if answers["written"] < answers["total"]:
            return Shortfall(answers["total"] - answers["written"], answers["total"])
    return None


def lacking_in(file: Path) -> str | None:
    if not (short := shortfall_of(file)):
        return None
    return (
        f"warning: {file} lacks {short.lacking:,} of the {short.total:,} answers that were to be "
        f"generated, and `swapjudge report {file.parent}` says why. They are in no figure."
    )


def former_stratum_columns(file: Path | None) -> list[str]:
    """What the prompts of `generate` called the column that its answers call `stratum`."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return list(map(str, _beside(file, "run.json")["job"]["stratum_columns"]))
    return []


def _beside(file: Path | None, name: str) -> Any:
    if file is None or file.name != ANSWERS_FILE:
        return {}
    return orjson.loads(file.with_name(name).read_bytes())


def is_cut_off(columns: Mapping[str, Any], side: str = "") -> bool:
    """`side` is _a or _b, for a pair whose answers differ in this."""
    return columns.get(CUT_OFF + side, columns.get(CUT_OFF)) in (True, "true", "True", "TRUE")


def sample_id(prompt_id: str, sample: int) -> str:
    """The first keeps its prompt's id, and so matches an answer from anywhere else."""
    return f"{prompt_id}#{sample}" if sample > 1 else prompt_id


def without_sample(row_id: str, cells: Mapping[str, Any]) -> str:
    return row_id.removesuffix(f"#{cells[SAMPLE]}") if SAMPLE in cells else row_id


def continuation(turns: Sequence[Any], answers: Sequence[str]) -> list[Message]:
    """What follows the first turn: each answer, with the user's next turn between them."""
    messages = []
    for turn, answer in zip(turns, answers, strict=False):
        messages += [Message(role="user", content=turn), Message(role="assistant", content=answer)]
    return messages[1:]


def whole_conversation(cells: Mapping[str, Any]) -> Mapping[str, Any]:
    """For a reader that would take the answers to several turns for several samples."""
    turns, answers = cells.get("turns"), cells.get("answer")
    if not (isinstance(turns, list) and isinstance(answers, list) and len(turns) == len(answers)):
        return cells
    whole = {**cells, "answer": continuation(turns, answers)}
    if isinstance(references := cells.get("reference"), list):
        known = max((n for n, text in enumerate(references, 1) if text), default=0)
        if all(isinstance(text, str) for text in references):
            whole["reference"] = continuation(turns, references[:known]) or None
    return whole
