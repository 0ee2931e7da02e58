"""The checks of a fit in their order, most telling cause first."""

import numpy as np

from ...errors import ModelError, listed
from ..adapters.parameters import data_removed
from ..design import Design
from ..fit import Fit, unchecked
from ..flaws import Flaw
from ..newton import Remainder
from ..subspaces import pivots, placed
from . import convergence, rank, separation
from .refit import cov_without_refit, refit_without, sharp_sandwich
from .residuals import require_residuals
from .variance import constraint_rows, without_variance


def check_fit(fit: Fit) -> None:
    """Raise ModelError for a broken fit; else record on it what hypotheses must keep clear of."""
    if hasattr(fit.results, "results_constrained"):
        # The fit that was really run; the outer one takes no step and so never converges.
        _require_flawless(fit.results.results_constrained)
        return
    if hasattr(fit.model, "results_list"):
        # Imputations share one model, and what breaks it rarely depends on the imputed values.
        fit.refused = _require_flawless(fit.model.results_list[-1]).refused
    finite = np.isfinite(fit.params).all()
    if not finite:
        _require_finite_data(fit)
    designs = fit.designs if constraint_rows(fit) is None else []
    if designs and fit.adapter.edited(fit):
        raise ModelError(convergence.CHANGED)
    if designs:
        _check_rank(fit)
    if fit.refit:
        return
    if finite:
        require_residuals(fit)
    unmeasured = data_removed(fit.results) or len(designs) < len(fit.designs)
    remainder = None if unmeasured or not _has_numbers(fit) else fit.adapter.remainder(fit)
    for design in designs:
        _check_existence(fit, design, remainder)
    if fit.refit:
        return
    if not finite:
        missing = listed(np.compress(~np.isfinite(fit.params), fit.names))
        raise ModelError(
            f"The estimates of {missing} are NaN or infinite. Look for missing values in the "
            "data, or try other start_params or another method, and refit."
        )
    for design in designs:
        if rank.is_blurred(fit, design):
            fit.cov = sharp_sandwich(fit, design)
    if remainder is not None and remainder.cov is not None:
        fit.cov = remainder.cov
    if remainder is not None and remainder.params is not None:
        fit.params, fit.finished = remainder.params, True
    fit.refused = without_variance(fit) | fit.refused
    if remainder is not None:
        fit.flaws += convergence.convergence_flaws(fit, remainder)
        return
    if data_removed(fit.results) and constraint_rows(fit) is None:
        rank.require_full_rank_without_data(fit)
    if not fit.designs and fit.adapter.scale(fit.results):
        fit.refused |= separation.looks_separated(fit)
    convergence.require_flag(fit)


def _has_numbers(fit: Fit) -> bool:
    return bool(np.isfinite(fit.params).all() and np.isfinite(fit.cov.diagonal()).any())


def _require_flawless(results: object) -> Fit:
    """Check a fit whose directions are not those of the fit that holds it."""
    fit = unchecked(results)
    check_fit(fit)
    for flaw in fit.flaws:
        if ((flaw.loadings**2).sum(axis=1) > flaw.tolerance**2 * fit.cov.diagonal()).any():
            raise ModelError(flaw.reason)
    return fit


def _require_finite_data(fit: Fit) -> None:
    for part, role in (("endog", "response"), ("exog", "design")):
        values = getattr(fit.model, part, None)
        if isinstance(values, np.ndarray) and not np.isfinite(values).all():
            raise ModelError(
                f"The estimates are NaN because the {role} has missing or infinite values. "
                "Drop those rows, for example with missing='drop', and refit."
            )


def _check_rank(fit: Fit) -> None:
    """Deal with rows of zero weight, and with columns that depend on each other."""
    weights, k = fit.designs[0].weights, len(fit.names)
    absent = None if weights is None or weights.all() else weights == 0
    loadings, reason = np.empty((k, 0)), "Drop the rows of weight 0 and refit."
    for design in fit.designs:
        if (null := rank.dependencies(fit, design)).size:
            design.redundant[pivots(null, design.units)] = True
            own = np.hstack([placed(null, each, k) for each in design.positions])
            loadings, reason = np.hstack([loadings, own]), _collinear(fit, design, null)
            fit.flaws.append(Flaw(own, reason))
    if absent is None and not loadings.size:
        return
    if absent is None and (cov := cov_without_refit(fit, loadings)) is not None:
        fit.cov = cov
    elif fit.adapter.refit:
        refit_without(fit, loadings, absent, reason, check_fit)
    else:
        raise ModelError(reason)


def _collinear(fit: Fit, design: Design, null: np.ndarray) -> str:
    drop = listed(fit.names_at(design, np.flatnonzero(design.redundant)))
    if np.count_nonzero(null) == null.shape[1]:
        cause = f"the column of {drop} is all zeros, as for a category without rows"
    else:
        involved = listed(fit.names_at(design, np.flatnonzero(null.any(axis=1))))
        cause = f"the columns {involved} depend on each other"
    return (
        f"The design is collinear: {cause}, so the data do not determine those coefficients. "
        f"Drop {drop} and refit."
    )


def _check_existence(fit: Fit, design: Design, remainder: Remainder | None) -> None:
    """Deal with estimates that ran to infinity."""
    if design.outcome == "latent":
        fit.flaws += separation.flat_directions(fit, design)
    elif design.outcome and (found := separation.separation(fit, design, remainder)):
        loadings = placed(found[0], design.positions.ravel(), len(fit.names))
        reason = (
            f"The data are separated: {listed(np.compress(loadings.any(axis=1), fit.names))} can "
            "predict the outcome of some rows perfectly, so those estimates run to infinity and "
            "their standard errors mean nothing. Merge or drop the categories or predictors "
            "involved and refit."
        )
        fit.flaws.append(Flaw(loadings, reason))
        if fit.adapter.refit:
            refit_without(fit, loadings, found[1], reason, check_fit)
        elif remainder is None or loadings.shape[1] >= design.positions.size:
            raise ModelError(reason)
