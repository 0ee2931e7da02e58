"""Results as pictures: a module for each study, and for each kind of plot of a single test."""

from .combine import plot_combination
from .magnitude import plot_ladder
from .order_test import plot_test
from .rank import plot_ranks
from .sample_size import plot_power
from .sensitivity import plot_sensitivity
from .simulate import plot_replicates
from .tabulate import plot_tabulation

__all__ = [
    "plot_combination",
    "plot_ladder",
    "plot_power",
    "plot_ranks",
    "plot_replicates",
    "plot_sensitivity",
    "plot_tabulation",
    "plot_test",
]
