"""Serves a simulated provider from its own process, until it is interrupted or terminated."""

import argparse
import time
from contextlib import suppress

from swapjudge.testing.judge import SimulatedJudge
from swapjudge.testing.provider import SimulatedProvider

_JUDGE_FLAGS = {
    "bias": (float, "share of calls that pick the first position"),
    "noise": (float, "share of calls that pick at random"),
    "ties": (float, "share of calls that declare a tie"),
    "seed": (int, "seed of the verdicts"),
}
_PROVIDER_FLAGS = {
    "port": (int, "default: a free one"),
    "latency": (float, "seconds before each reply"),
    "api_key": (str, "the only key to accept"),
    "rpm": (float, "requests per minute"),
    "tpm": (float, "tokens per minute"),
    "window": (float, "seconds' worth of the limits that may arrive at once"),
    "fault_share": (float, "share of attempts that meet a transient fault"),
    "fault_seed": (int, "seed of the faults"),
    "reasoning_tokens": (int, "billed before each reply's text"),
    "batch_time": (float, "seconds until a batch ends"),
}


def _price(text: str) -> tuple[float, float]:
    input_price, output_price = map(float, text.split(","))
    return input_price, output_price


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m swapjudge.testing",
        description="Serve a simulated provider on loopback and print its URL. "
        "GET /stats gives its counters.",
        argument_default=argparse.SUPPRESS,
    )
    for name, (kind, meaning) in (_JUDGE_FLAGS | _PROVIDER_FLAGS).items():
        parser.add_argument("--" + name.replace("_", "-"), type=kind, help=meaning)
    parser.add_argument("--price", type=_price, metavar="IN,OUT", help="dollars per million tokens")
    parser.add_argument("--no-limit-headers", dest="limit_headers", action="store_false")
    parser.add_argument("--no-retry-after", dest="retry_after", action="store_false")
    return parser


def main() -> None:
    parser = _parser()
    options = vars(parser.parse_args())
    judge = {name: options.pop(name) for name in _JUDGE_FLAGS if name in options}
    try:
        provider = SimulatedProvider(judge=SimulatedJudge(**judge), record=False, **options)
        provider.start()
    except (ValueError, OverflowError, OSError) as error:
        parser.error(str(error))
    with suppress(KeyboardInterrupt), provider:
        print(provider.url, flush=True)
        while True:
            time.sleep(3600)


if __name__ == "__main__":
    main()
