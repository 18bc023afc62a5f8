"""How often the intervals of `swapjudge diff` cover, and how often --check fails, by simulation."""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from diff.simulated_runs import coverage

JUDGES = {"unchanged": ((2, 0.4), (2, 0.4)), "worse": ((2, 0.4), (1, 0.8))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2000)
    seeds = parser.parse_args().seeds
    print("judge | prompts x pairs | consistency | first | accuracy | win rate | --check fails")
    for name, judges in JUDGES.items():
        for prompts, pairs in ((20, 1), (100, 1), (30, 8), (500, 2)):
            shares = " | ".join(
                f"{share:.1%}" for share in coverage(seeds, prompts, pairs, *judges)
            )
            print(f"{name} | {prompts} x {pairs} | {shares}", flush=True)


if __name__ == "__main__":
    main()
