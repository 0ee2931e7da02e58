"""Results as pictures."""

from .effects import plot_ladder
from .order_test import plot_test
from .ranks import plot_ranks
from .sensitivity import plot_sensitivity
from .simulation import plot_power, plot_replicates
from .studies import plot_studies
from .tabulation import plot_tabulation

__all__ = [
    "plot_ladder",
    "plot_power",
    "plot_ranks",
    "plot_replicates",
    "plot_sensitivity",
    "plot_studies",
    "plot_tabulation",
    "plot_test",
]
