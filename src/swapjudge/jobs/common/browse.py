"""The list of pairs in report.html."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from swapjudge.evidence import Bools, Ints
from swapjudge.jobs.common.groups import group_names
from swapjudge.jobs.common.pair_filters import FILTERS, JudgeVotes, Verdicts, with_results
from swapjudge.jobs.common.pair_rows import PairsOnPage
from swapjudge.jobs.common.panel import Panel
from swapjudge.report.html.browser import Browser, Filter, Listing, browser_of_rows
from swapjudge.report.html.facets import Facet, View
from swapjudge.report.matchups import matchup_index
from swapjudge.report.settings import ReportSettings
from swapjudge.report.text import name
from swapjudge.swap import Outcome

_TURNED = (
    "A and B are as in the figures above, also for a pair whose row in the input names the models "
    "the other way round."
)
_MAJORITY = "An outcome is that of the majority, until you choose a judge."
_ANY_CRITERION = "A pair is listed if it matches on any criterion, until you choose one."


def browser_of_panels(panels: Sequence[Panel]) -> Browser:
    """For a run with matchups, whose A is the same model in every pair."""
    settings = ReportSettings.model_validate(panels[0].members[0].items.stored.manifest.report)
    turned, groups = matchup_index(panels[0].evidence).turned, group_names(panels[0], settings)
    listing = pair_listing(panels, turned, {"group": Facet.of(groups)} if groups else {})
    notes = [
        _TURNED * bool(turned.any()),
        _MAJORITY * (len(panels[0].members) > 1),
        _ANY_CRITERION * (len(panels) > 1),
    ]
    named = {"group": Filter(name(settings.by))} if settings.by else {}
    filters = {**listing.filters, **named}
    return browser_of_rows(replace(listing, filters=filters, note=" ".join(filter(None, notes))))


def pair_listing(
    panels: Sequence[Panel], turned: Bools | None = None, further: dict[str, Facet] | None = None
) -> Listing:
    """`turned` pairs are shown with A and B exchanged. `further` facets hold for every judge."""
    evidence, further = panels[0].evidence, further or {}
    turned = np.zeros(len(evidence), dtype=bool) if turned is None else turned
    a, b = np.where(turned[:, None], evidence.model[:, ::-1], evidence.model).T
    models = Facet.named(evidence.models, a), Facet.named(evidence.models, b)
    stratum = Facet.named(evidence.strata, evidence.stratum)
    # A label says which answer is better on the whole, and so fits none of several criteria.
    verdicts = [_verdicts(panel, turned, is_labelled=len(panels) == 1) for panel in panels]
    views: list[View] = []
    classes = [stratum.codes, *(facet.codes for facet in further.values())]
    for panel, (joint, *members) in zip(panels, verdicts, strict=True):
        shared: dict[str, Facet | str] = {"stratum": stratum, **further}
        shared |= {"criterion": panel.criterion} if panel.criterion else {}
        classes += _classes(joint, [*models, stratum, *further.values()])
        if len(members) == 1:
            views += joint.views(models, shared)
            continue
        votes = JudgeVotes([member.name for member in panel.members], members)
        shared["judges"] = agreement = votes.agreement()
        classes.append(_only(agreement.has("disagree")))
        for member, own in zip(panel.members, members, strict=True):
            # A majority makes no calls, so its picks are those of any member.
            views += joint.views(models, shared | {"picks": own.facets["picks"]})
            whose: View = {"judge": member.name, "differs": votes.differing_from(member.name)}
            views += own.views(models, {**shared, **whose})
            classes.append(own.codes)
    first = verdicts[0][0]
    has_flips = bool((flips := first.has("outcome", "flip")).any())
    has_opponents = len(np.unique(b)) > 1 < len(np.unique(a)) and len(evidence.models) > 2
    voices = [member.evidence for panel in panels for member in panel.members]
    return Listing(
        noun="pair",
        title="The pairs" + ", flips first" * has_flips,
        is_listed=np.any([each.outcomes != Outcome.PENDING for each in voices], axis=0),
        filters=FILTERS | {"against": FILTERS["against"]._replace(is_offered=has_opponents)},
        views=views,
        describe=PairsOnPage(panels, verdicts, turned),
        classes=classes,
        place=-(flips.astype(np.int8) + first.has("outcome", "split")),
    )


def _verdicts(panel: Panel, turned: Bools, *, is_labelled: bool) -> list[Verdicts]:
    """The panel's, and then each member's."""
    verdicts = partial(Verdicts, turned=turned, is_labelled=is_labelled)
    if len(panel.members) == 1:
        return [verdicts(panel.evidence)] * 2
    return [verdicts(panel.evidence), *(verdicts(member.evidence) for member in panel.members)]


def _classes(verdicts: Verdicts, facets: Sequence[Facet]) -> list[Ints]:
    """Flips and pairs against the label have turns of their own, as a reader looks for them."""
    results = verdicts.results()
    return [
        verdicts.codes,
        _only(verdicts.has("outcome", "flip")),
        _only(verdicts.has("label", "against")),
        *(with_results(facet.codes, results) for facet in facets),
    ]


def _only(rows: Bools) -> Ints:
    return rows.astype(np.int8) - 1
