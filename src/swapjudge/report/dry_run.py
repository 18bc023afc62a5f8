"""A dry run's figures, and how they are printed."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import ClassVar

from pydantic import Field
from rich.console import Console
from rich.text import Text

from swapjudge.errors import inert
from swapjudge.pairs import Message
from swapjudge.report.savings import ExpectedCalls, savings_table
from swapjudge.report.terminal import print_table
from swapjudge.report.text import count, dollars, plain
from swapjudge.stats.estimates import Record


class DryRun(Record):
    """What a command would send, cost and take. Ranges are (low, high)."""

    asked: ClassVar[str] = "judge"

    judge: str
    calls: int
    """Still to be sent."""
    calls_stored: int
    calls_in_batches: int = 0
    """Submitted, and not yet collected."""
    batch: bool = False
    """Whether the prices and the time are those of the batch API."""
    from_pilot: bool = False
    """Whether tokens and cost rest on the replies in the folder, or on the texts' size alone."""
    input_tokens: int
    output_tokens: int
    likely_usd: float | None = None
    usd: tuple[float, float] | None
    worst_usd: float | None
    """With a token for each byte, and every reply as long as --max-tokens allows."""
    usd_by_judge: dict[str, float | None] = Field(default_factory=dict)
    """The likely cost of each, where there are several judges or criteria."""
    examples_share: float
    """The part of the input that is few-shot examples."""
    examples_usd: float | None
    budget_left_usd: float | None
    seconds: tuple[float, float]
    paced_by: str
    until_clear: list[ExpectedCalls] = Field(default_factory=list)
    """Under --until-clear, for some win rates. The other figures are for a run to the end."""
    messages: list[list[Message]]
    """One item's messages in each of its orders."""

    def print(self, console: Console) -> None:
        for line in self._lines():
            console.print(Text(plain(line, 1000)))
        if self.until_clear:
            console.print()
            title = "The above is for a run to the end. --until-clear is expected to take"
            note = "These are means, if every matchup has that win rate. One run may differ widely."
            print_table(savings_table(title, self.until_clear, note), console)
        print_preview(self.messages, console, has_orders=self.asked == "judge")

    def _lines(self) -> Iterator[str]:
        yield self._cost()
        for judge, usd in self.usd_by_judge.items():
            yield f"  {judge}: {'no price is known' if usd is None else 'about ' + dollars(usd)}"
        yield f"Calls: {self.calls:,} to send to {self.judge}; {self.calls_stored:,} stored."
        if self.calls_in_batches:
            yield f"Open batches: {count(self.calls_in_batches, 'more call')}, not counted here."
        yield f"Tokens: about {self.input_tokens:,} in and {self.output_tokens:,} out."
        if self.examples_share:
            cost = f", about {dollars(self.examples_usd)}" if self.examples_usd else ""
            yield f"Examples: {self.examples_share:.0%} of the input tokens{cost}."
        if self.budget_left_usd is not None and self.usd:
            short = ", which may end the run early" if self.budget_left_usd < self.usd[1] else ""
            yield f"Budget: {dollars(self.budget_left_usd)} is left{short}."
        times = dict.fromkeys(str(timedelta(seconds=round(seconds))) for seconds in self.seconds)
        yield f"Time: {' to '.join(times)}, going by {self.paced_by}."

    def _cost(self) -> str:
        if self.usd is None or self.likely_usd is None:
            return "Cost: no price is known; give one with --price IN,OUT."
        low, high = map(dollars, self.usd)
        cost = f"Cost{' at batch prices' * self.batch}: about {dollars(self.likely_usd)}"
        if low == high:
            return f"{cost}."
        if self.from_pilot:
            return f"{cost} ({low} to {high}), going by the replies in the folder."
        return (
            f"{cost} ({low} to {high}; the high end is for a {self.asked} that reasons). To narrow "
            "that, run --limit 20 with an --out, and then this dry run with the same --out."
        )


def print_preview(
    orders: Sequence[Sequence[Message]], console: Console, *, has_orders: bool = True
) -> None:
    for number, messages in enumerate(orders, 1):
        for message in messages:
            title = f"order {number}: " * has_orders + message["role"]
            console.rule(title, align="left", style="dim")
            console.print(Text(inert(message["content"])), soft_wrap=True)
    console.rule("Dry run: nothing was sent", align="left")
