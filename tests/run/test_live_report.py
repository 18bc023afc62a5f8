"""`report` on a folder whose run is still going."""

import os
import re
import signal
import time

import pytest
from support import finish, start, wait_until, write_rows

import swapjudge
from swapjudge.testing import synthetic_pairs

PACE = re.compile(r"still going \(\d+ of 5,000 pairs, [\d.]+ calls/s, \d:\d\d:\d\d left")


@pytest.mark.slow
def test_it_shows_the_rate_and_the_time_left_only_while_the_run_lives(
    provider, flags, out, tmp_path
):
    provider.latency = 0.05
    pairs = write_rows(tmp_path / "pairs.jsonl", synthetic_pairs(5000))
    process = start("run", pairs, *flags, "--concurrency", 2)
    try:
        wait_until(lambda: provider.stats.requests)
        wait_until(lambda: PACE.search(str(swapjudge.load(out))))

        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        (progress,) = out.glob(".progress*")
        os.utime(progress, (time.time() - 600,) * 2)
        assert "no progress for 0:10:0" in str(swapjudge.load(out))
    finally:
        process.kill()
        finish(process)
    summary = swapjudge.load(out).summary
    assert summary.status == "interrupted" and "calls/s" not in summary.reason
