"""A job that swapjudge lacks: the best of each prompt's answers, by knockout."""

from collections import Counter

from pydantic import BaseModel

from swapjudge.flows import Ask, Round
from swapjudge.pairs import content_id
from swapjudge.report.document import Document, document_of
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import BaseSummary, base_fields
from swapjudge.runner.job import Findings, Job
from swapjudge.runner.run_info import run_info


class Rows(BaseModel):
    rows: list[tuple[str, list[str]]]


class Winners(BaseSummary):
    best: dict[str, str]


document_of.register(Winners, lambda summary, rows: Document(list(summary.best.values()), []))


class Knockout(Job):
    kind, unit = "knockout", "prompt"

    @classmethod
    def from_input(cls, session, settings):
        session.stored.manifest.keep(Rows(rows=session.sources[0]))
        return cls(session.stored)

    def flows(self):
        self.rows, self.best = self.stored.manifest.state(Rows).rows, {}
        return map(self.play, range(len(self.rows)))

    def play(self, row):
        (prompt, answers), leader = self.rows[row], 0
        for rival in range(1, len(answers)):
            ask = Ask(0, row, ((leader, rival),))
            (verdict,) = (yield Round([ask])).to(ask)
            leader = rival if getattr(verdict, "option", 0) else leader
        self.best[prompt] = answers[leader]

    def questions(self, ask):
        (prompt, answers), judge = self.rows[ask.row], self.stored.ledger.judges[0].prompt
        return [judge.question(prompt, [answers[n] for n in order]) for order in ask.orders]

    def keys(self, ask):
        return [content_id(question.messages).encode() for question in self.questions(ask)]

    def results(self):
        return [{"prompt": prompt, "best": best} for prompt, best in self.best.items()]

    def findings(self):
        fields = base_fields(run_info(self.stored, Counter()), ReportSettings(), [])
        return Findings(lambda: Winners(best=self.best, **fields), bool(self.best))
