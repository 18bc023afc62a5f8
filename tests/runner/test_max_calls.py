"""--max-calls counts every reply that is paid for."""

import pytest
from screening.answer_files import screen, write_field


@pytest.mark.slow
def test_calls_sent_again_with_more_room_keep_to_max_calls(provider, tmp_path, out):
    field = write_field(tmp_path / "field", candidates=4, prompts=80)
    provider.latency = 0.02
    provider.reasoning_tokens = lambda request: 9000 * (request.number > 270)
    short = screen(provider, field, out, max_calls=300, validate=20)
    assert provider.stats.billed <= 300
    assert short.summary.status == "budget" or any("Raise it" in w for w in short.summary.warnings)
    assert screen(provider, field, out, max_calls=2000, validate=20).exit_status == 0
    assert provider.stats.billed_again
