"""`swapjudge export`: a run's results in the forms that other tools read."""

import codecs
import errno
import os
import shlex
import sys
from collections.abc import Iterator
from functools import singledispatch
from pathlib import Path
from typing import Any, Literal

from swapjudge.analysis.export import frames as frames  # registers the rows of to_pandas
from swapjudge.analysis.export.best_of import BestOfExport
from swapjudge.analysis.export.formats import BaseExport, Export
from swapjudge.analysis.export.pair_rows import JudgedPairs
from swapjudge.errors import SettingsError, inert
from swapjudge.fields import Settings, setting
from swapjudge.inputs.problems import listed
from swapjudge.jobs.best_of.job import BestOfJob
from swapjudge.jobs.table import open_job
from swapjudge.runner.progress import Progress
from swapjudge.store.folder import RunFolder, replacing
from swapjudge.swap import Policy

_READER_GONE = (errno.EIO, errno.EINVAL)  # a closed terminal, and a closed pipe on Windows


class ExportSettings(Settings):
    format: Literal["csv", "battles", "dpo", "best"] = setting(
        "csv",
        "A row a pair; arena battles; chosen and rejected answers, for training; or the best "
        "answers alone, from best-of.",
    )
    out: Path | None = setting(None, "The file to write. Without it: standard output.", "FILE")
    on_flip: Policy | None = setting(
        None,
        "For battles and the CSV's score: a pair whose orders disagree is a tie or is left out, or "
        "each pass counts. Without it: the run's own.",
        "tie|drop|average",
    )
    quiet: bool = setting(False, "Show no notes.")


def export_run(path: str | os.PathLike[str], settings: ExportSettings) -> int:
    """Returns the number of rows written."""
    if settings.on_flip and settings.format not in ("battles", "csv"):
        raise SettingsError("--on-flip goes with --format battles or csv.")
    is_csv = settings.format == "csv"
    with open_job(path, settings.format) as job:
        export, lines = _export_of(job, settings)
        if settings.out is None or str(settings.out) == "-":
            _print(lines)
        else:
            _write(lines, settings.out.expanduser(), job.stored.folder, mark=is_csv)
    note = Progress(quiet=settings.quiet).note
    for line in (export.written(), *export.notes()):
        note(line)
    return export.rows


@singledispatch
def _export_of(job: Any, settings: ExportSettings) -> tuple[BaseExport, Iterator[bytes]]:
    """Of a job on pairs. Any other job registers its own."""
    export = Export(pairs := JudgedPairs.of(job))
    if settings.format == "csv":
        return export, export.csv(settings.on_flip)
    if len(pairs.panels) > 1:
        criteria = listed([panel.criterion for panel in pairs.panels])
        raise SettingsError(
            f"--format {settings.format} takes one winner for each pair, and this run has one for "
            f"each of {criteria}. Make a run of one criterion, which takes no call: `swapjudge run "
            f"... --criterion NAME=TEXT --reuse {shlex.quote(str(job.stored.folder.path))} --out "
            "OTHER`, with the same input, judge and text. --format csv has them all."
        )
    if settings.format == "battles":
        return export, export.battles(settings.on_flip or job.stored.manifest.report["on_flip"])
    return export, export.dpo()


@_export_of.register
def _of_best_of(job: BestOfJob, settings: ExportSettings) -> tuple[BaseExport, Iterator[bytes]]:
    best = BestOfExport(job.items)
    if settings.format == "csv":
        return best, best.csv(settings.on_flip)
    return best, best.dpo() if settings.format == "dpo" else best.best()


def _print(lines: Iterator[bytes]) -> None:
    try:
        if sys.stdout.isatty() or not hasattr(sys.stdout, "buffer"):
            sys.stdout.writelines(inert(line.decode().replace("\r\n", "\n")) for line in lines)
        else:  # as bytes, so that no platform changes the encoding or the line ends
            sys.stdout.buffer.writelines(lines)
        sys.stdout.flush()
    except OSError as error:
        if not isinstance(error, BrokenPipeError) and error.errno not in _READER_GONE:
            raise SettingsError(f"Standard output cannot be written: {error.strerror}.") from None


def _write(lines: Iterator[bytes], out: Path, folder: RunFolder, *, mark: bool) -> None:
    own = {path.resolve() for path in vars(folder).values()}
    if out.resolve() in own or out.resolve().parent == folder.inputs.resolve():
        raise SettingsError(f"{out} is part of the run folder. Choose another --out.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        # A pipe or a device must be written to, not replaced.
        with out.open("wb") if out.exists() and not out.is_file() else replacing(out) as file:
            file.write(codecs.BOM_UTF8 if mark else b"")  # without it, Excel misreads UTF-8
            file.writelines(lines)
    except OSError as error:
        raise SettingsError(f"{out} cannot be written: {error.strerror}.") from None
