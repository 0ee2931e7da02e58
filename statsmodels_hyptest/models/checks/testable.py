"""Whether estimates can answer for the directions that a hypothesis uses."""

from math import inf

import numpy as np
from scipy.linalg.lapack import dpotrf

from ...errors import ModelError, listed
from ..estimates import Estimates
from ..flaws import Flaw
from ..subspaces import mapped_loadings

# A combination of coefficients with less than this share of their variances has none.
RESOLUTION = 1e-13


def is_testable(estimates: Estimates) -> np.ndarray:
    """Mark the coefficients that a hypothesis can use on their own, as an array of bool."""
    variances = estimates.cov.diagonal()
    testable = variances > 0
    for flaw in estimates.flaws:
        testable &= (flaw.loadings**2).sum(axis=1) <= flaw.tolerance**2 * variances
    return testable


def require_testable(estimates: Estimates, rows: np.ndarray) -> None:
    """Refuse unless every combination of `rows`, of shape (m, names), is soundly estimated."""
    (used,) = np.nonzero(rows.any(axis=0))
    if not used.size:
        return
    rows, cov = rows.take(used, 1), estimates.cov.take(used, 0).take(used, 1)
    for flaw in estimates.flaws:
        if not flaw.tolerance and (touched := mapped_loadings(rows, flaw.loadings[used])).any():
            involved = rows[touched.any(axis=1)].any(axis=0) & flaw.loadings[used].any(axis=1)
            raise _refusal(estimates, used[involved], flaw)
    inexact = [flaw for flaw in estimates.flaws if flaw.tolerance]
    cov.flat[:: len(used) + 1] *= 1 - RESOLUTION
    if not inexact and len(used) <= estimates.limits.rank and dpotrf(cov)[1] == 0:
        return

    sd = np.sqrt(np.abs(cov.diagonal()))
    sd[sd == 0] = sd.max() or 1.0
    basis = _orthonormal_basis(rows * sd)
    variances, directions = np.linalg.eigh(basis @ (cov / np.outer(sd, sd)) @ basis.T)
    # Each row of this is a combination with a variance of 1, or with next to none.
    whitened = directions.T @ basis / np.sqrt(np.maximum(np.abs(variances), 1e-30))[:, None]
    for flaw in inexact:
        errors = whitened @ (flaw.loadings[used] / sd[:, None])
        if np.linalg.norm(errors) > flaw.tolerance:
            raise _refusal(estimates, used, flaw)
    if variances[0] > RESOLUTION / 100 and len(basis) <= estimates.limits.rank:
        return
    weights = np.abs(directions[:, 0] @ basis)
    names = [estimates.names[position] for position in used[weights > 1e-6]]
    subject = listed(names) if len(names) == 1 else f"a combination of {listed(names)}"
    fault = (
        f"indefinite: it gives {subject} a negative variance"
        if variances[0] < -1e-8 and estimates.limits.rank == inf
        else f"singular: it gives {subject} no variance"
    )
    raise ModelError(
        f"In the directions that the hypothesis uses, the covariance is {fault}. "
        f"{estimates.limits.explanation}"
    )


def _refusal(estimates: Estimates, positions: np.ndarray, flaw: Flaw) -> ModelError:
    names = listed([estimates.names[position] for position in positions])
    return ModelError(f"The hypothesis on {names} cannot be tested. {flaw.reason}")


def _orthonormal_basis(rows: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    unit = rows / np.where(lengths > 0, lengths, 1)
    _, singular_values, basis = np.linalg.svd(unit, full_matrices=False)
    return basis[singular_values > 1e-12 * singular_values[0]]
