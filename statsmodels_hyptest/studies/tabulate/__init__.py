"""The same hypotheses on many fits.

`reading` turns each fit into a *member*: its estimates, and the rows to test on them. Fits are
read one at a time and then let go. `batches` stacks the members that differ only in their
estimates and covariance, so that one call of `evaluate` tests hundreds. `tabulation` holds the
result.
"""

from .tabulation import Tabulation, tabulate

__all__ = ["Tabulation", "tabulate"]
