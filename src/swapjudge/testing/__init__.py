"""A simulated provider on loopback, with a planted bias, limits, faults and its own bill."""

from swapjudge.testing.exchange import Fault, Request, Response
from swapjudge.testing.judge import SimulatedJudge
from swapjudge.testing.provider import SimulatedProvider
from swapjudge.testing.synthetic import synthetic_pairs

__all__ = ["Fault", "Request", "Response", "SimulatedJudge", "SimulatedProvider", "synthetic_pairs"]
