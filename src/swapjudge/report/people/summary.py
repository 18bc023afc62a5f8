"""What summary.json says of the labels that `report --labels` stored."""

from swapjudge.stats.estimates import Estimate, Record
from swapjudge.stats.raters import RaterAgreement


class Person(Record):
    """On the judged pairs."""

    name: str
    labelled: int
    skipped: int
    with_judge: Estimate | None
    """How often a verdict, in one order, is this person's label."""
    with_others: Estimate | None
    """How often another person gave the same label."""


class People(Record):
    """Accuracy and kappa are in the summary's `labels`, and the win rates in `label_corrected`."""

    labelled: int
    """Judged pairs with a stored label."""
    hand_picked: int
    """Those of them that only a spreadsheet labels."""
    from_input: int
    """Further judged pairs, which have the input's own label."""
    overruled: int
    """Pairs whose label in the input differs from the stored one, which counts."""
    skipped: int
    """Judged pairs that everyone who saw them skipped."""
    unjudged: int
    """Pairs with a stored label and no verdict, which are in no figure."""
    lapsed: int
    """Stored labels whose texts are in none of the run's pairs."""
    without_texts: int
    """Judged pairs that no draw could hold."""
    sample_needed: int | None
    """If the input has changed so that the drawn pairs are no fair sample: the --sample that is."""
    fair: bool
    """The labelled pairs are a fair sample of the judged ones, as far as swapjudge can tell."""
    persons: list[Person]
    agreement: RaterAgreement | None
    agreement_by_judge: dict[str, RaterAgreement]
    """With several judges, where the figures above are those of their majority."""
