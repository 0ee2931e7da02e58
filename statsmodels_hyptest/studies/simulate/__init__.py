"""How Bayes factors behave over repeated samples from a known population."""

from .simulation import Simulation, simulate

__all__ = ["Simulation", "simulate"]
