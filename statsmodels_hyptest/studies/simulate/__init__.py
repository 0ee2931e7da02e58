"""How Bayes factors behave over repeated samples from a known population.

A *population* (`population`) draws the fits of many samples at once: from their sampling
distribution where the predictors are `normal`, and by `refits` of drawn rows where the user gives
a `design`. A *replicate* is one such fit with its test, and `replicates` runs them in seeded
chunks. A replicate is *untestable* if its sample does not determine what the hypotheses use.
"""

from .simulation import Simulation, simulate

__all__ = ["Simulation", "simulate"]
