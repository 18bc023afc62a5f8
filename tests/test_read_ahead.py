import pytest

from swapjudge.read_ahead import read_ahead


@pytest.mark.parametrize("count", [0, 1, 19, 20, 21, 40, 45])
def test_every_item_comes_before_the_error_that_follows_it(count):
    def failing():
        yield from range(count)
        raise OSError("cut off")

    assert list(read_ahead(range(count))) == list(range(count))
    seen = []
    with pytest.raises(OSError, match="cut off"):
        seen.extend(read_ahead(failing()))
    assert seen == list(range(count))


def test_only_a_few_items_are_held():
    items = iter(range(1000))
    assert next(read_ahead(items)) == 0
    assert next(items) <= 20
