"""`report --figures-only`."""

from swapjudge.report.summary import BaseSummary


def figures_page(summary: BaseSummary) -> str:
    raise NotImplementedError
