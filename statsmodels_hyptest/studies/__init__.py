"""Common questions as one call each, built on the test."""

from .combine import Combination, combine
from .explore import Exploration, explore
from .magnitude import Ladder, magnitude
from .pool import Pooled, pool
from .rank import Ranking, rank
from .sample_size import SampleSize, sample_size
from .simulate import Simulation, simulate
from .tabulate import Tabulation, tabulate

__all__ = [
    "Combination",
    "Exploration",
    "Ladder",
    "Pooled",
    "Ranking",
    "SampleSize",
    "Simulation",
    "Tabulation",
    "combine",
    "explore",
    "magnitude",
    "pool",
    "rank",
    "sample_size",
    "simulate",
    "tabulate",
]
