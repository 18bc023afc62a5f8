"""What a call costs, and the most that it can cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, Self

from swapjudge.calls import Usage

_MILLION = 1e6
_CACHE_WRITE_MARKUP = 1.25
# The request parameters that change a price, and their values that do not.
_SERVICE_PARAMETERS = ("service_tier", "speed")
_STANDARD_SERVICE = (None, "auto", "default", "standard", "standard_only", "on_demand")


class Tier(NamedTuple):
    """Dollars per million tokens, for prompts of more than `above` tokens."""

    above: int
    input: float
    output: float
    cache_read: float
    cache_write: float
    per_call: float = 0.0


@dataclass(frozen=True, slots=True)
class Price:
    """A model's rates, which may rise with the length of the prompt."""

    tiers: tuple[Tier, ...]

    @classmethod
    def given(cls, rates: Sequence[float]) -> Self:
        """From IN,OUT[,CACHE_READ[,CACHE_WRITE]]. What is left out errs on the dear side."""
        assumed = (rates[0], rates[1], rates[0], rates[0] * _CACHE_WRITE_MARKUP)
        return cls((Tier(0, *rates, *assumed[len(rates) :]),))

    @classmethod
    def listed(
        cls,
        provider: str,
        model: str,
        *,
        batch: bool = False,
        parameters: Mapping[str, Any] | None = None,
    ) -> Self | None:
        """From genai-prices. Where the price varies by the hour, the day's highest.

        None also if `parameters` ask for a service tier or a speed that has no listed price.
        """
        import genai_prices

        model = model.removeprefix("models/")
        try:
            found = genai_prices.calc_price(genai_prices.Usage(), model, provider_id=provider)
        except LookupError:
            return None
        now = datetime.now(UTC)
        service = {
            name: value
            for name, value in (parameters or {}).items()
            if name in _SERVICE_PARAMETERS and value not in _STANDARD_SERVICE
        }
        # The library gives the standard price for a service that it does not know. A reseller's
        # list may borrow the maker's model, and with it services at the maker's prices.
        is_own = any(found.model is each for each in found.provider.models)
        standard = _tiers(found.model.get_prices(now))
        for name, value in service.items():
            if not is_own or _tiers(found.model.get_prices(now, {name: value})) == standard:
                return None
        # No discount is listed for a batch with a service of its own.
        context = service or ({"processing": "batch"} if batch else None)
        hours = (now + timedelta(hours=hour) for hour in range(24))
        listings = [found.model.get_prices(hour, context) for hour in hours]
        if any(listing.input_mtok is None for listing in listings):
            return None
        return cls(max(_tiers(listing) for listing in listings))

    @classmethod
    def highest(cls, prices: Sequence[Self]) -> Self:
        """Each rate at its highest among these."""
        tiers = []
        for above in sorted({tier.above for price in prices for tier in price.tiers}):
            rates = zip(*(price._tier(above + 1)[1:] for price in prices), strict=True)
            tiers.append(Tier(above, *map(max, rates)))
        return cls(tuple(tiers))

    def halved(self) -> Self:
        tiers = (Tier(tier.above, *(rate / 2 for rate in tier[1:])) for tier in self.tiers)
        return type(self)(tuple(tiers))

    def cost(self, usage: Usage) -> float:
        tier = self._tier(usage.input)
        tokens = (
            (usage.input - usage.cache_read - usage.cache_write) * tier.input
            + usage.cache_read * tier.cache_read
            + usage.cache_write * tier.cache_write
            + usage.output * tier.output
        )
        return tokens / _MILLION + tier.per_call

    def worst(self, size: int, max_tokens: int) -> float:
        """With one token for each byte of the request, and the whole output cap."""
        tier = self._tier(size)
        tokens = size * max(tier.input, tier.cache_write) + max_tokens * tier.output
        return tokens / _MILLION + tier.per_call

    def _tier(self, input_tokens: int) -> Tier:
        if len(self.tiers) == 1:
            return self.tiers[0]
        for tier in reversed(self.tiers):
            if input_tokens > tier.above:
                break
        return tier


def seller_at(url: str) -> str | None:
    """The name in genai-prices of the provider that serves at this address."""
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider(None, None, url).id
    except LookupError:
        return None


def _tiers(listing: Any) -> tuple[Tier, ...]:
    prices = [
        listing.input_mtok or 0,
        listing.output_mtok or 0,
        listing.cache_read_mtok or listing.input_mtok or 0,
        listing.cache_write_mtok or listing.input_mtok or 0,
        (listing.requests_kcount or 0) / 1000,
    ]
    starts = {0, *(tier.start for price in prices for tier in getattr(price, "tiers", ()))}
    return tuple(Tier(start, *(_at(price, start) for price in prices)) for start in sorted(starts))


def _at(price: Any, start: int) -> float:
    reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= start]
    return float(reached[-1] if reached else getattr(price, "base", price))
