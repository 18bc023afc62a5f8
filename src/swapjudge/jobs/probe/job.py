"""`swapjudge probe`: minimal pairs, judged as those of any run."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

from pydantic import BaseModel

from swapjudge.fields import Assignments, Names, Settings, column_setting, setting
from swapjudge.jobs.common.audit import AuditSettings
from swapjudge.jobs.common.browse import pair_listing
from swapjudge.jobs.common.pair_input import tabulate
from swapjudge.jobs.common.pair_items import problems_of
from swapjudge.jobs.common.pair_job import PairJob
from swapjudge.jobs.probe.read import ProbeKind, read_probes
from swapjudge.jobs.probe.summary import ProbeSummary, summarize_probe
from swapjudge.report.html.browser import Filter, browser_of_rows
from swapjudge.runner.job import Findings
from swapjudge.runner.run_info import run_info
from swapjudge.runner.session import Session


class ProbeInput(Settings):
    kind: Names = setting([], "Only these kinds, such as identical,padded.", "NAME")
    language: Names = setting([], "Only the pairs in this language, such as en or nl.", "CODE")
    column: Assignments = column_setting("kind=test")


class ProbeSettings(ProbeInput, AuditSettings):
    unused = AuditSettings.unused | {"min_consistency"}
    min_consistency: float = 0.0  # an inconsistent judge is a finding, and no reason to stop


class _Kinds(BaseModel):
    kinds: list[dict[str, Any]]


class ProbeJob(PairJob[ProbeSummary]):
    """Judges pairs that differ in one thing only, to see which things sway the judge."""

    kind, format = "probe", 1
    settings_type = ProbeSettings

    @classmethod
    def from_input(cls, session: Session, settings: ProbeSettings) -> Self:
        stored, note = session.stored, session.progress.note
        probes = read_probes(
            session.sources,
            kinds=settings.kind,
            languages=settings.language,
            columns=settings.column,
            note=note,
        )
        table = tabulate(stored, (pair for _, pair in probes), note)
        table.identical = bytearray(len(table))  # here they are sent; both orders are one call
        stored.manifest.keep(_Kinds(kinds=[kind._asdict() for kind in dict(probes)]))
        return cls(stored, table)

    def findings(self) -> Findings[ProbeSummary]:
        manifest, evidence = self.stored.manifest, self.evidence
        kinds = [ProbeKind(**kind) for kind in manifest.state(_Kinds).kinds]
        info = run_info(self.stored, problems_of(self.pairs, evidence))
        summarize = partial(summarize_probe, evidence, kinds, info, self.report_settings)
        listing = pair_listing(self.panels)
        names = {
            "model": Filter("Answer"),
            "against": Filter("Against", needs="model", is_offered=False),
            "stratum": Filter("Kind"),
        }
        browser = browser_of_rows(replace(listing, filters={**listing.filters, **names}))
        return Findings(summarize, self.has_result, browser)
