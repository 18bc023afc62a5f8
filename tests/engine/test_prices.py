import genai_prices
import pytest

from swapjudge.calls import Usage
from swapjudge.engine.prices import Price

MODELS = [("openai", "gpt-4o-mini"), ("openai", "gpt-5.6"), ("anthropic", "claude-sonnet-4-5")]
USAGES = [Usage(1200, 80), Usage(5000, 900, 3000, 1000, 700), Usage(400_000, 50, 100_000)]


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("usage", USAGES)
@pytest.mark.parametrize(("provider", "model"), MODELS)
def test_a_listed_price_gives_the_librarys_own_cost(provider, model, usage, batch):
    theirs = genai_prices.calc_price(
        genai_prices.Usage(
            input_tokens=usage.input,
            output_tokens=usage.output,
            cache_read_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
        ),
        model,
        provider_id=provider,
        price_context={"processing": "batch"} if batch else None,
    )
    price = Price.listed(provider, model, batch=batch)
    assert price.cost(usage) == pytest.approx(float(theirs.total_price))
    assert price.cost(usage) <= price.worst(usage.input, usage.output) * (1 + 1e-12)


def test_an_unknown_model_has_no_price_rather_than_none_to_pay():
    assert Price.listed("openai", "no-such-model") is None
