"""Separation: a direction in which the likelihood rises for ever, so no estimate exists.

In such a direction the Newton step never shrinks: it keeps moving the separated rows' linear
predictors by about 1. Only when some row's does, or a variance is huge, is the question settled
exactly, by the linear program of Konis (2007).
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import linprog

from ..design import Design, chunks, triangular_factor, unit_diagonal
from ..fit import Fit
from ..flaws import Flaw
from ..newton import Remainder, is_flat
from ..subspaces import ROUNDING, echelon, null_space, placed

# The least step of a separated row, under the steepest link (complementary log-log) near 1e-16.
MOVING = 0.02
# Within this of 0, a linear predictor gives a probability that is not extreme under any link.
MODERATE = 2.5
# A variance of the linear predictor at which a ratio is undetermined by a factor of a million.
FLAT_VARIANCE = 50.0
ROWS_PER_ROUND = 500  # few enough for the solver to take milliseconds
TOLERANCE = 1e-6  # ten times the solver's own


def separation(
    fit: Fit, design: Design, remainder: Remainder | None
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the undetermined directions, (coefficients, any), and a mask of the separated rows.

    The coefficients run equation by equation. None means that the outcomes overlap.
    """
    suspects = _suspects(fit, design, remainder)
    if not suspects.any():
        return None
    exog, outcome = design.exog, fit.model.endog
    origin = design.spread[0] if design.absorbs_means else 0.0
    basis = _free_directions(design, suspects, origin)
    if not basis.size:
        return None
    rows, top = np.flatnonzero(suspects), int(outcome.max())
    found: list[np.ndarray] = []

    def gains() -> Iterator[np.ndarray]:
        """Yield the rows' gains of length 1, less those that a direction found makes infinite."""
        for chunk in chunks(len(rows), exog.shape[1] * len(design.positions)):
            at = rows[chunk]
            block = _gains((exog[at] - origin) @ basis, outcome[at], design, top)
            sizes = np.sqrt(np.einsum("ij,ij->i", block, block))
            block = block[sizes > ROUNDING] / sizes[sizes > ROUNDING, None]
            for direction in found:
                block = block[block @ direction < 100 * TOLERANCE]
            yield block

    while (direction := _rising_direction(gains, len(rows))).any():
        found.append(direction)
    if not found:
        return None
    equations, width = len(design.positions), basis.shape[1]
    free = null_space(np.vstack([triangular_factor(b) for b in gains()]), np.ones(len(direction)))
    free = np.linalg.qr(free if free.size else np.transpose(found))[0]
    slopes = basis @ free[: equations * width].reshape(equations, width, -1)
    lengths = np.tile(design.units, equations)[:, None]
    separated = np.zeros(len(exog), dtype=bool)
    separated[rows] = np.abs((exog[rows] - origin) @ slopes[0]).max(axis=1) > TOLERANCE
    return echelon(np.vstack(slopes) * lengths) / lengths, separated


def _suspects(fit: Fit, design: Design, remainder: Remainder | None) -> np.ndarray:
    """Mark the rows that may be separated."""
    moving = everything = np.ones(len(design.exog), dtype=bool)
    if remainder is not None and np.isfinite(remainder.distance):
        moving = np.abs(design.exog @ remainder.step[design.positions].T).max(axis=1) > MOVING
        # Once its probabilities underflow, a separated fit has no step, only a flat likelihood.
        if not (moving.any() or is_flat(fit, remainder.variances)[design.positions].any()):
            return moving
    if design.outcome == "count":
        return fit.model.endog == 0
    if design.outcome == "ordinal":
        return everything
    return moving | (np.abs(design.exog @ fit.params[design.positions].T).max(axis=1) > MODERATE)


def _free_directions(
    design: Design, suspects: np.ndarray, origin: np.ndarray | float
) -> np.ndarray:
    """Return the directions that move only the suspect rows, orthonormal on those."""
    basis = np.diag(1 / design.units)[:, ~design.redundant]
    if not suspects.all():
        others = triangular_factor(design.exog, 1.0 * ~suspects) @ basis
        basis = basis @ null_space(others, np.full(basis.shape[1], np.sqrt(len(suspects))))
    if not basis.size:
        return basis
    # In an orthonormal basis one tolerance serves every design.
    factor = triangular_factor((design.exog[suspects] - origin) @ basis)
    _, sizes, axes = np.linalg.svd(factor / np.sqrt(suspects.sum()), full_matrices=False)
    return basis @ (axes.T / sizes)[:, sizes > ROUNDING * sizes[0]]


def flat_directions(fit: Fit, design: Design) -> list[Flaw]:
    """Find where an equation whose outcome is not seen row by row has a likelihood that is flat."""
    positions = design.positions[0]
    spread = design.moments[1] if design.absorbs_means else design.second_moments
    cov = fit.model_based_cov[positions[:, None], positions]
    if not np.vdot(cov, spread) > FLAT_VARIANCE:
        return []
    sd = np.sqrt(np.where(spread.diagonal() > 0, spread.diagonal(), 1))
    values, axes = np.linalg.eigh(unit_diagonal(spread))
    root = axes * np.sqrt(np.maximum(values, ROUNDING))
    variances, directions = np.linalg.eigh(root.T @ (cov * sd * sd[:, None]) @ root)
    flat = variances > FLAT_VARIANCE
    loadings = np.linalg.solve(root.T, directions[:, flat] * np.sqrt(variances[flat])) / sd[:, None]
    reason = (
        f"The {fit.label} likelihood is flat in that direction: the data are separated, as when a "
        "category has no events, or an estimate ran to infinity. Merge or drop the predictors "
        "with huge standard errors and refit."
    )
    # A direction is refused when a quarter of its variance comes from the flat ones.
    return [Flaw(placed(loadings, positions, len(fit.names)), reason, 0.5)]


def looks_separated(fit: Fit) -> dict[str, str]:
    """Refuse the signature of separation: log odds beyond belief with a far larger error."""
    size, variance = np.abs(fit.params), fit.model_based_cov.diagonal()
    suspect = (size > 7) & (size < 40) & (variance > 100 * size**2)
    reason = "the data look separated by it, and the fit holds no data to check that"
    return dict.fromkeys(np.compress(suspect, fit.names).tolist(), reason)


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
        blocks.append((contrast[:, :, None] * exog[rows, None, :]).reshape(-1, top * exog.shape[1]))
    return np.vstack(blocks)


def _rising_direction(gains: Callable[[], Iterator[np.ndarray]], count: int) -> np.ndarray:
    """Maximize the total gain with no loss anywhere, adding rows as they are violated."""
    step = count // ROWS_PER_ROUND + 1
    totals, samples = zip(*((r.sum(axis=0), r[::step].copy()) for r in gains()), strict=True)
    objective, active = -np.sum(totals, axis=0), np.vstack(samples)
    while len(active):
        solution = linprog(objective, -active, np.zeros(len(active)), bounds=(-1, 1))
        if not solution.success or not solution.x.any():
            break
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
    return np.zeros_like(objective)
