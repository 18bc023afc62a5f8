"""One model name on several servers."""

import pytest
from support import figures

import swapjudge


@pytest.fixture
def twins(provider, second):
    return [{"judge": "openai/sim", "base_url": server.url} for server in (provider, second)]


def test_one_may_be_kept_named_or_reused_and_is_not_paid_for_again(
    ask, pairs, provider, second, twins, out, tmp_path
):
    source = pairs(20)
    fair, biased = map(figures, ask(source, judges=twins).summary.by_judge)
    assert fair != biased
    assert figures(ask(source, judges=twins[1:]).summary) == biased
    assert figures(ask(source, base_url=second.url).summary) == biased
    assert figures(ask(source).summary) == fair
    named = ask(source, judges=[twins[0] | {"name": "fair"}, twins[1]]).summary.by_judge[0]
    assert (named.judge, figures(named)) == ("fair", fair)
    for n, reuse in enumerate((out, out.parent)):
        new = tmp_path / "more" / str(n)
        assert figures(ask(source, base_url=second.url, reuse=reuse, out=new).summary) == biased
    assert provider.stats.requests == second.stats.requests == 40


def test_a_second_server_is_added_once_the_first_is_named(ask, pairs, provider, second, twins):
    source = pairs(20)
    alone = figures(ask(source).summary)
    with pytest.raises(swapjudge.SettingsError, match='Write name = "openai/sim" in'):
        ask(source, judges=twins)
    both = ask(source, judges=[twins[1], twins[0] | {"name": "openai/sim"}]).summary
    assert figures(both.by_judge[0]) != figures(both.by_judge[1]) == alone
    assert provider.stats.requests == second.stats.requests == 40


def test_a_new_name_is_refused_with_the_old_one(ask, pairs, provider, twins):
    source = pairs(3)
    ask(source, judges=[twins[0] | {"name": "x"}, twins[1]])
    for judges in ([twins[0] | {"name": "y"}, twins[1]], twins[:1]):
        with pytest.raises(swapjudge.SettingsError, match='name = "x"'):
            ask(source, judges=judges)
    assert provider.stats.requests == 6


def test_an_address_that_gave_no_reply_may_be_put_right(ask, pairs, provider, second, twins):
    source = pairs(3)
    with swapjudge.testing.SimulatedProvider(api_key="another") as wrong:
        judges = [twins[0], twins[1] | {"base_url": wrong.url}]
        assert ask(source, judges=judges).summary.by_judge[1].pairs.judged == 0
    assert ask(source, judges=twins).summary.pairs.judged == 3
    assert provider.stats.requests == second.stats.requests == 6
