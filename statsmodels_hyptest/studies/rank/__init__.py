"""Which predictor matters most.

`predictors` sorts a fit's coefficients into predictors, and gives each its *coordinates*: linear
functions of the coefficients whose norm is the predictor's size. A single coefficient is its own
coordinate. `contest` states and integrates hypotheses on the *order* of predictors, a list of their
numbers with the largest first. Orders whose predictors have equal numbers of coordinates are one
region, and so one batch. `chances` has a quicker way to the complexities of many predictors,
and `sizes` to the masses where a predictor has several coordinates. `draws` counts
ranks in posterior draws, and `orders` searches for the most probable orders.
"""

from .ranking import Ranking
from .study import rank

__all__ = ["Ranking", "rank"]
