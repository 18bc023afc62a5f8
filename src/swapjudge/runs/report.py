"""`swapjudge report`: the figures of a folder that any command made."""

import os
from importlib import import_module
from typing import Any

from swapjudge.report.settings import ReportSettings
from swapjudge.runs.deliver import Result
from swapjudge.runs.offline import read_run, report_pairs


def report_run(path: str | os.PathLike[str], settings: ReportSettings) -> Result[Any]:
    with read_run(path, settings) as stored:
        kind = stored.manifest.kind
        if kind in ("screen", "probe", "choices"):
            return getattr(import_module(f"swapjudge.runs.{kind}"), f"report_{kind}")(stored)
        return report_pairs(stored)
