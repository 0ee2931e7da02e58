"""One question asked of several selections of coefficients, as one batch."""

from __future__ import annotations

import numpy as np

from ..probability import Distribution


def marginals(distribution: Distribution, selections: np.ndarray) -> Distribution:
    """Return a single distribution's marginal for each row of positions, in that row's order."""
    loc, scale, df = distribution
    return Distribution(
        loc[0][selections], scale[0][selections[:, :, None], selections[:, None, :]], df
    )
