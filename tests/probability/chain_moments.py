"""The moments of independent normals, given their order, by quadrature."""

import numpy as np
from scipy import special


def chain_moments(means, absolute=False):
    """Return means and SDs given ``x0 > x1 > ...``, or that order of sizes, for unit variances.

    Each density is its own, times the mass of the chain above it and of the chain below it.
    """
    means = np.asarray(means, dtype=float)[:, None]
    reach = np.abs(means).max() + 9
    grid = np.linspace(0 if absolute else -reach, reach, 40_001)
    grid = (grid[1:] + grid[:-1]) / 2
    values = np.array([grid, -grid] if absolute else [grid])
    by_sign = -((values[:, None] - means) ** 2) / 2
    own = special.logsumexp(by_sign, axis=0)

    def beyond(logs):
        masses = [np.zeros(len(grid))]
        for each in logs[:-1]:
            sums = np.logaddexp.accumulate(each + masses[-1])
            masses.append(np.logaddexp(sums, np.r_[-np.inf, sums[:-1]]))  # Ties count half.
        return np.array(masses)

    logs = by_sign + beyond(own[::-1])[::-1] + beyond(own[:, ::-1])[:, ::-1]
    weights = special.softmax(logs, axis=(0, 2))
    mean, square = (np.einsum("skg,sg->k", weights, values**power) for power in (1, 2))
    return mean, np.sqrt(square - mean**2)
