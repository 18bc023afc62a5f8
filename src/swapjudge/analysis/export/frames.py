"""The rows that `Result.to_pandas` gives for each kind of job."""

from itertools import zip_longest
from typing import Any

import numpy as np

from swapjudge.analysis.export.explanations import Explanations
from swapjudge.analysis.export.pair_rows import JudgedPairs, PairRows
from swapjudge.jobs.best_of.items import BestOfItems
from swapjudge.jobs.best_of.job import BestOfJob
from swapjudge.jobs.choices.job import ChoicesJob
from swapjudge.jobs.common.pair_job import PairJob
from swapjudge.jobs.generate.job import GenerateJob
from swapjudge.jobs.generate.row import AnswerRow
from swapjudge.runner.job import ResultLine
from swapjudge.runner.rows import Rows, as_rows, rows_of
from swapjudge.store.lines import add_input_columns
from swapjudge.swap import Outcome


@rows_of.register(PairJob)
def _of_pairs(job: PairJob[Any]) -> Rows:
    pairs = JudgedPairs.of(job)
    rows = np.flatnonzero(pairs.results.outcomes != Outcome.PENDING).tolist()
    table = PairRows(pairs, rows, pairs.policy(None))
    return table.names, map(table.values, rows)


@rows_of.register
def _of_choices(job: ChoicesJob) -> Rows:
    """With a pick and an explanation for each order, numbered from the original one."""
    stored, explanations = job.stored, Explanations(job.stored)
    prompts = {row.id: bytes.fromhex(row.prompt) for row in job.items.rows}

    def widened(line: ResultLine) -> ResultLine:
        row = {"id": line.pop("id")}
        row["prompt"] = stored.texts.get(prompts[row["id"]])
        row |= {key: line.pop(key) for key in ("options", "outcome", "decision", "label")}
        for number, one in enumerate(line.pop("passes"), 1):
            row[f"pick_{number}"] = one["pick"]
            row[f"explanation_{number}"] = explanations.of(one["key"], len(row["options"]))
        add_input_columns(row, line)
        return row

    return as_rows(map(widened, job.results()))


@rows_of.register
def _of_best_of(job: BestOfJob) -> Rows:
    explanations = Explanations(job.stored)
    rows = (_best_and_worst(job.items, row, explanations) for row in range(len(job.items.prompts)))
    return as_rows(filter(None, rows))


def _best_and_worst(items: BestOfItems, row: int, explanations: Explanations) -> ResultLine | None:
    """The explanations are those of the final, in which A is the best answer."""
    prompt, (finish, calls) = items.prompts[row], items.played(row)
    if finish is None:
        return None
    line: ResultLine = {"id": prompt.id, "stratum": prompt.stratum, "outcome": finish.ending}
    line |= {"answers": prompt.given, "distinct": prompt.size, "prompt": items.text(prompt.prompt)}
    places = finish.final or ((0,) if finish.ending == "equal" else ())
    for side, place in zip_longest(("best", "worst"), places):
        sample = None if place is None else prompt.sample(place)
        line[side] = sample and items.text(sample.text)
        line[f"{side}_model"] = sample and items.about(sample).get("model")
    keys = {tuple(call.shown): call.key.hex() for call in calls}
    line["explanation_ab"] = explanations.of(keys.get(tuple(places)))
    line["explanation_ba"] = explanations.of(keys.get(tuple(places[::-1])))
    add_input_columns(line, items.text(prompt.extra) or {})
    return line


@rows_of.register
def _of_generate(job: GenerateJob) -> Rows:
    return as_rows(_answer(row, job.name) for row in job.rows() if row.status != "pending")


def _answer(row: AnswerRow, model: str) -> ResultLine:
    """A conversation that broke off has no answer, as in answers.jsonl."""
    line: ResultLine = {"id": row.id, "model": model, "sample": row.sample, "stratum": row.stratum}
    line |= {"status": row.status, "problem": row.problem, "prompt": row.prompt}
    line["answer"] = row.answer if row.has_answer else None
    line["reasoning"] = row.reasoning or None
    add_input_columns(line, row.columns)
    return line
