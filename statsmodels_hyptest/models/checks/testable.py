"""Whether estimates can answer for the directions that a hypothesis uses."""

from math import inf

import numpy as np
from scipy.linalg.lapack import dpotrf

from ...errors import ModelError, listed
from ..estimates import Estimates

# A combination of coefficients with less than this share of their variances has none.
RESOLUTION = 1e-13


def require_testable(estimates: Estimates, rows: np.ndarray) -> None:
    """Refuse unless every combination of `rows`, of shape (m, names), has a positive variance."""
    used = np.flatnonzero(rows.any(axis=0))
    if not used.size:
        return
    cov = estimates.cov.take(used, axis=0).take(used, axis=1)
    cov.flat[:: len(used) + 1] *= 1 - RESOLUTION
    if len(used) <= estimates.limits.rank and dpotrf(cov)[1] == 0:
        return

    sd = np.sqrt(cov.diagonal())
    sd[sd == 0] = sd.max() or 1.0
    basis = _orthonormal_basis(rows[:, used] * sd)
    variances, directions = np.linalg.eigh(basis @ (cov / np.outer(sd, sd)) @ basis.T)
    if variances[0] > RESOLUTION / 100 and len(basis) <= estimates.limits.rank:
        return
    weights = np.abs(directions[:, 0] @ basis)
    involved = [estimates.names[position] for position in used[weights > 1e-6]]
    subject = listed(involved) if len(involved) == 1 else f"a combination of {listed(involved)}"
    fault = (
        f"indefinite: it gives {subject} a negative variance"
        if variances[0] < -1e-8 and estimates.limits.rank == inf
        else f"singular: it gives {subject} no variance"
    )
    raise ModelError(
        f"In the directions that the hypothesis uses, the covariance is {fault}. "
        f"{estimates.limits.explanation}"
    )


def _orthonormal_basis(rows: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    unit = rows / np.where(lengths > 0, lengths, 1)
    _, singular_values, basis = np.linalg.svd(unit, full_matrices=False)
    return basis[singular_values > 1e-12 * singular_values[0]]
