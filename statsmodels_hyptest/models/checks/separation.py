"""Separation: a direction in which the likelihood rises for ever, so no estimate exists.

Separated fits leave some row's linear predictor with a huge variance. Only when one does is
the question settled exactly, by the linear program of Konis (2007).
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import linprog

from ...errors import ModelError, listed
from ..adapters.parameters import REMOVED
from ..design import Design, chunks, moments, unit_diagonal
from ..fit import Fit

SUSPECT_VARIANCE = 25.0
# Quasi-Newton methods stop on the mean gradient, so with n rows as early as at this over n.
EARLY_STOP_VARIANCE = 2000.0
FLAT_VARIANCE = 50.0
ROWS_PER_ROUND = 500
TOLERANCE = 1e-6

DIVERGED = "the likelihood is flat where its equation's estimates ended, so they run to infinity"


def require_overlap(fit: Fit, design: Design) -> None:
    """Refuse a fit whose predictors separate the outcomes, completely or for some rows."""
    if not _suspect(fit, design):
        return
    columns = _separating_columns(fit, design)
    if columns.any():
        names = [fit.names[position] for position in design.positions[columns]]
        raise ModelError(
            f"The data are separated: {listed(names)} can predict the outcome of some rows "
            "perfectly, so the estimates run to infinity and their standard errors mean nothing. "
            "Merge or drop the categories or predictors involved and refit."
        )


def diverged(fit: Fit, design: Design) -> bool:
    """Tell whether a latent equation's linear predictor is, on average, undetermined."""
    positions = design.positions[0]
    spread = design.moments[1] if design.absorbs_means else design.second_moments
    return bool(np.vdot(fit.model_based_cov[positions][:, positions], spread) > FLAT_VARIANCE)


def require_overlap_without_data(fit: Fit) -> None:
    """Refuse the signature of separation: log odds beyond belief with a far larger error."""
    size, variance = np.abs(fit.params), fit.model_based_cov.diagonal()
    suspect = (size > 7) & (size < 40) & (variance > 100 * size**2)
    if suspect.any():
        raise ModelError(
            f"The data look separated by {listed(np.compress(suspect, fit.names))}, and "
            + REMOVED.format("check")
        )


def _suspect(fit: Fit, design: Design) -> bool:
    optimizer = getattr(fit.results, "mle_settings", {}).get("optimizer")
    limit = SUSPECT_VARIANCE
    if optimizer not in ("newton", "IRLS"):
        limit = min(limit, EARLY_STOP_VARIANCE / len(design.exog))
    cov = fit.model_based_cov / fit.results.scale if fit.results.scale > 0 else fit.cov * np.nan
    block = sum(cov[positions][:, positions] for positions in design.positions)
    for chunk in chunks(*design.exog.shape):
        rows = (
            design.exog[chunk] - design.moments[0] if design.absorbs_means else design.exog[chunk]
        )
        variances = np.einsum("ij,ij->i", rows @ block, rows)
        if not (variances.min() >= 0 and variances.max() < limit):
            return True
    return False


def _separating_columns(fit: Fit, design: Design) -> np.ndarray:
    """Mark, by equation and column, the coefficients of a separating direction."""
    exog, outcome = design.exog, fit.model.endog
    counted = None if design.weights is None else design.weights > 0
    mean, covariance = design.moments if counted is None else moments(exog, counted)
    origin = mean if design.absorbs_means else np.zeros_like(mean)
    products = covariance + np.outer(mean - origin, mean - origin)
    lengths = np.sqrt(products.diagonal())
    # In an orthonormal basis one tolerance serves every design.
    variances, axes = np.linalg.eigh(unit_diagonal(products))
    basis = axes / np.sqrt(np.maximum(variances, 1e-15)) / lengths[:, None]
    top = int(outcome.max())

    def gains() -> Iterator[np.ndarray]:
        for chunk in chunks(len(exog), design.positions.size):
            kept = slice(None) if counted is None else counted[chunk]
            rows = _gains((exog[chunk][kept] - origin) @ basis, outcome[chunk][kept], design, top)
            sizes = np.sqrt(np.einsum("ij,ij->i", rows, rows))
            rows /= np.where(sizes > 0, sizes, 1)[:, None]
            yield rows

    direction = _rising_direction(gains, len(exog))
    slopes = direction[: design.positions.size].reshape(design.positions.shape) @ basis.T
    sizes = np.abs(slopes) * lengths
    return sizes > 1e-4 * sizes.max()


def _gains(exog: np.ndarray, outcome: np.ndarray, design: Design, top: int) -> np.ndarray:
    """Return rows A such that no observation's likelihood falls along d when A d >= 0."""
    if design.outcome == "binary":
        return np.vstack([exog[outcome > 0], -exog[outcome < 1]])
    if design.outcome == "count":
        return np.vstack([exog[outcome > 0], -exog])
    codes = outcome.astype(int)
    if design.outcome == "ordinal":
        thresholds = np.eye(top + 1, top)
        below_upper = np.hstack([-exog, thresholds[codes]])[codes < top]
        return np.vstack([below_upper, np.hstack([exog, -thresholds[codes - 1]])[codes > 0]])
    equations = np.eye(top + 1)[:, 1:]
    blocks = []
    for rival in range(top + 1):
        rows = codes != rival
        contrast = equations[codes[rows]] - equations[rival]
        blocks.append(
            (contrast[:, :, None] * exog[rows, None, :]).reshape(-1, design.positions.size)
        )
    return np.vstack(blocks)


def _rising_direction(gains: Callable[[], Iterator[np.ndarray]], count: int) -> np.ndarray:
    """Maximize the total gain with no loss anywhere, adding rows as they are violated."""
    step = count // ROWS_PER_ROUND + 1
    totals, samples = zip(*((r.sum(axis=0), r[::step].copy()) for r in gains()), strict=True)
    objective, active = -np.sum(totals, axis=0), np.vstack(samples)
    while True:
        solution = linprog(objective, -active, np.zeros(len(active)), bounds=(-1, 1))
        if not solution.success or not solution.x.any():
            return np.zeros_like(objective)
        direction = solution.x
        # What the solver let pass must not be added again and again.
        allowed = min(-TOLERANCE, 2 * (active @ direction).min())
        violated, largest = active[:0], 0.0
        for rows in gains():
            slack = rows @ direction
            largest = slack.max(initial=largest)
            violated = np.vstack([violated, rows[slack < allowed]])
            violated = violated[np.argsort(violated @ direction)[:ROWS_PER_ROUND]]
        if not len(violated):
            return direction * (largest > 1000 * TOLERANCE)
        active = np.vstack([active, violated])
