"""`swapjudge import`: judgments recorded elsewhere become a run folder."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from swapjudge.errors import SettingsError
from swapjudge.fields import Assignments, Names, Settings, column_setting, setting
from swapjudge.inputs.labels import LabelMapSetting
from swapjudge.inputs.rows import Source, source_name
from swapjudge.jobs.common.pair_input import (
    Sides,
    StratumColumns,
    refuse_gates_on_arbitrary_sides,
)
from swapjudge.jobs.compare.job import CompareJob
from swapjudge.jobs.compare.panel.voters import Voter, Voters
from swapjudge.jobs.compare.saved_calibration import adopt_calibration
from swapjudge.jobs.imported.judgments.read import Judgments
from swapjudge.jobs.imported.replies import ImportedReplies
from swapjudge.jobs.imported.stored import ImportedPairs, store_import
from swapjudge.pairs import content_id
from swapjudge.prompts.recognise import reading_only
from swapjudge.prompts.spec import PromptSpec, load_prompt
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import Summary
from swapjudge.report.text import names
from swapjudge.runner.outputs import Outputs, Result
from swapjudge.runner.progress import Progress
from swapjudge.runner.run import locked_folder
from swapjudge.store.folder import RunFolder
from swapjudge.store.manifest import ImportOrigin, JudgeRecord, Manifest
from swapjudge.store.replies import reply_texts
from swapjudge.store.stored import open_run


class ImportInput(Settings):
    out: Path | None = setting(None, "The run folder to make.", "RUN")
    where: Names = setting(
        [], "Keep the rows with this value, as in judge=gpt-4; != leaves them out.", "COLUMN=VALUE"
    )
    column: Assignments = column_setting("reply_ab=forward or reply=raw.0.text")
    label_map: LabelMapSetting = setting(
        {}, "What the values of labels and winners mean, as in 0=a,1=b,2=tie.", "VALUE=SIDE,..."
    )
    baseline: str | None = setting(None, "The model that is B in all its pairs.", "NAME")
    judge: str | None = setting(None, "The judge's name, in place of the rows' own.", "NAME")
    order: Literal["auto", "random", "fixed"] = setting(
        "auto", "For pairs judged in one order: whether the side shown first was drawn at random."
    )
    prompt: str | Path | None = setting(
        None, "Read verdicts as this prompt asks for them, not as recognised.", "NAME|FILE"
    )
    verdict_pattern: str | None = setting(
        None, "A regular expression with the groups first, second and perhaps tie.", "REGEX"
    )
    recorded_verdicts: bool = setting(
        False, "Take the verdicts as the source read them, in place of its raw replies."
    )
    quiet: bool = setting(False, "Show no notes.")


class ImportSettings(ReportSettings, ImportInput):
    pass


class ImportJob(CompareJob):
    """Reports on judgments made elsewhere, as on a run. It has no judge to send calls to."""

    kind = "import"
    pairs_type = ImportedPairs


def import_judgments(sources: Sequence[Source], settings: ImportSettings) -> Result[Summary]:
    note, given = Progress(quiet=settings.quiet).note, _given_prompt(settings)
    with locked_folder(settings.out) as folder:
        earlier = _earlier_calls(folder)
        with tempfile.TemporaryFile() as spool:
            judgments = Judgments(
                sources,
                spool,
                where=settings.where,
                baseline=settings.baseline,
                columns=settings.column,
                labels=settings.label_map,
                note=note,
            )
            recorded = settings.recorded_verdicts
            replies = {
                judge: ImportedReplies(buffer, given, _naming(judge, note), recorded=recorded)
                for judge, buffer in judgments.by_judge.items()
            }
            manifest = _manifest(sources, judgments, replies, settings)
            manifest.keep(Sides(sides_by_name=judgments.sides_by_name))
            if named := settings.column.get("stratum"):
                manifest.keep(StratumColumns(stratum_columns=[named]))
            refuse_gates_on_arbitrary_sides(manifest)
            adopt_calibration(manifest)
            table = store_import(folder, manifest, judgments, replies, earlier, settings.order)
        with open_run(folder, manifest) as stored:
            return Outputs(ImportJob(stored, table)).write()


def _naming(judge: str | None, note: Callable[[str], None]) -> Callable[[str], None]:
    return (lambda text: note(f"{judge}: {text}")) if judge else note


def _given_prompt(settings: ImportSettings) -> PromptSpec | None:
    pattern = settings.verdict_pattern
    if settings.recorded_verdicts and (settings.prompt or pattern):
        raise SettingsError("--recorded-verdicts reads no reply, so it takes no prompt or pattern.")
    if settings.prompt:
        return load_prompt(str(settings.prompt), pattern=pattern)
    return reading_only(f"a match of {pattern}", pattern=pattern) if pattern else None


def _manifest(
    sources: Sequence[Source],
    judgments: Judgments,
    replies: Mapping[str | None, ImportedReplies],
    settings: ImportSettings,
) -> Manifest:
    judges = sorted(judgments.judges)
    named = judges[0] if len(judges) == 1 else f"{len(judges):,} judges" if judges else "imported"
    job = ImportOrigin(
        sources=sorted({Path(source_name(source)).name for source in sources}),
        where=sorted(settings.where),
        numbered_rows=judgments.buffer.anonymous > 0,
    ).model_dump()
    if settings.judge and len(replies) > 1:
        raise SettingsError(
            f"--judge names one judge, and the input has {names(judges)}. Keep one with "
            "--where judge=NAME, or leave --judge out to compare them."
        )
    prompts = {judge or settings.judge or named: its.prompt.spec for judge, its in replies.items()}
    manifest = Manifest(
        kind=ImportJob.kind,
        judges=[
            # The real prompt is unknown, so no other import may pass for the same judge.
            JudgeRecord(name=name, prompt=prompt, max_tokens=0, fingerprint=content_id(name, job))
            for name, prompt in prompts.items()
        ],
        threshold=settings.min_consistency,
        report=settings.model_dump(mode="json", include=set(ReportSettings.model_fields)),
        job=job,
        status="complete",
    )
    Voters.keep(manifest, (Voter(judge=n, name=name) for n, name in enumerate(prompts)))
    return manifest


def _earlier_calls(folder: RunFolder) -> set[str]:
    if not folder.manifest.exists():
        return set()
    if (kind := Manifest.read(folder).kind) != ImportJob.kind:
        raise SettingsError(f"{folder.path} was made by `swapjudge {kind}`. Choose another --out.")
    return {content_id(key, text) for key, text in reply_texts(folder)}
