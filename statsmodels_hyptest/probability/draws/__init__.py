"""Draws from a multivariate t or normal, given that it lies in a region.

A common region is sampled by rejection. For a rare one, the integrator's own weighted points are
thinned until their weights are equal (`thinning`), so that there is no second sampler and no chain
that could stay in one mode. `given` adds equalities.
"""

from .given import draws_given
from .thinning import WeightedDraws

__all__ = ["WeightedDraws", "draws_given"]
