"""What a fit gets wrong in some directions only."""

from typing import NamedTuple

import numpy as np

# An error of a tenth of a standard error moves no posterior probability by more than 0.04.
TOLERATED = 0.1


class Flaw(NamedTuple):
    """Directions that a hypothesis must keep clear of. Linear maps carry `loadings` along."""

    loadings: np.ndarray  # (coefficients, any), in the coefficients' units
    reason: str  # whole sentences, with the remedy
    # How many of its standard errors a direction's loadings may come to. With 0, the data do not
    # determine the flaw's directions at all.
    tolerance: float = 0.0
