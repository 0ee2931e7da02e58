"""statsmodels' own derived results as `Estimates`: marginal effects, contrasts, pooled effects."""

import warnings
from collections import Counter
from collections.abc import Callable
from functools import wraps
from itertools import compress, cycle
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import patsy
from scipy.linalg import block_diag
from statsmodels.discrete.discrete_margins import DiscreteMargins
from statsmodels.genmod.generalized_estimating_equations import GEEMargins
from statsmodels.stats.contrast import ContrastResults
from statsmodels.stats.meta_analysis import CombineResults

from ..errors import ModelError
from ..models import (
    Estimates,
    Fit,
    as_names,
    is_testable,
    open_fit,
    read_estimates,
    require_testable,
)
from ..models.derivation import Derivation
from ..models.design import roots, triangular_factor
from ..models.estimates import VarianceLimits
from ..models.flaws import TOLERATED, Flaw
from ..models.formula import Formula, formulas_of
from ..models.formula.factors import factors_of
from .balancing import balancing_by_term

DERIVED_RESULTS = (DiscreteMargins, GEEMargins, ContrastResults, CombineResults)

_SHIFTED = (
    "it could mean the value under coef, or its distance from {0:g}, which the t_test() tests. "
    "Leave the constant out of t_test() and put it in the hypothesis, as in c0 = {0:g}"
)

# A t_test keeps neither its fit nor the covariance of its contrasts. Noting its arguments here,
# and not on the result, leaves that as statsmodels made it.
_T_TESTS: WeakKeyDictionary[ContrastResults, tuple[Any, ...]] = WeakKeyDictionary()


def noting_arguments(t_test: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap statsmodels' ``t_test`` so that its result can be traced to the fit."""

    @wraps(t_test)
    def noted(self: Any, r_matrix: Any, cov_p: Any = None, use_t: bool | None = None) -> Any:
        contrasts = t_test(self, r_matrix, cov_p, use_t)
        _T_TESTS[contrasts] = self, r_matrix, cov_p, use_t
        return contrasts

    return noted


def derived_estimates(given: Any) -> Estimates | None:
    """Return the estimates that something other than a fitted model holds, else None."""
    if isinstance(given, DiscreteMargins | GEEMargins):
        return _marginal_effects(given)
    if isinstance(given, ContrastResults):
        return _contrasts(given)
    if isinstance(given, CombineResults):
        return _pooled_effects(given)
    return given if isinstance(given, Estimates) else None


def _marginal_effects(margins: Any) -> Estimates:
    method, at = (margins.margeff_options[key] for key in ("method", "at"))
    if at == "all":
        raise ModelError("Marginal effects at='all' have no covariance. Use at='overall'.")
    fit = open_fit(margins.results)
    parameters, design = read_estimates(fit), fit.designs[0]
    identity, positions = np.eye(len(fit.names)), design.positions.ravel()
    testable = is_testable(parameters)
    if not testable[positions].all() and not _rests_on_sound_predictions(margins, fit):
        require_testable(parameters, identity[positions[~testable[positions]][:1]])

    frame, cov = margins.summary_frame(), np.array(margins.margeff_cov, float)
    names = as_names(frame.index)
    if frame.index.nlevels == 2:
        names = tuple(f"{name}[{outcome.partition('=')[2]}]" for outcome, name in frame.index)
    # An effect is nearly a multiple of its coefficient, and is balanced as that is.
    slopes = design.positions[0, np.ptp(design.exog, axis=0) > 0]
    balancing = balancing_by_term(fit, parameters, identity[slopes], slopes[:, None].tolist())
    sound = np.resize(testable[slopes], len(names))
    cov = np.where(sound & sound[:, None], cov, np.eye(len(names)))
    variances = np.where(testable, fit.cov.diagonal(), 1)[slopes]
    multiples = np.sqrt(cov.diagonal().reshape(-1, len(slopes)) / variances)
    matrix = block_diag(*(balancing.matrix * np.outer(each, 1 / each) for each in multiples))
    shared = np.isin(slopes, _sharing_variables(formulas_of(fit)[0]))
    partial = tuple(compress(names, cycle(shared)))
    undetermined = Flaw(np.eye(len(names))[:, ~sound], " ".join(f.reason for f in fit.flaws))
    return parameters.transform(np.zeros((len(names), len(fit.names))), names).replace(
        flaws=() if sound.all() else (undetermined,),
        params=np.ravel(margins.margeff, order="F").astype(float),
        cov=(cov + cov.T) / 2,
        groups=balancing._replace(matrix=matrix).groups(cov),
        scale=None,
        derivation=Derivation(
            f"marginal effects ({method}, {at})", partial=partial, factors=factors_of(fit)
        ),
    )


def _rests_on_sound_predictions(margins: Any, fit: Fit) -> bool:
    """Tell whether the effects use only the fitted rows' predictions, and those are the refit's."""
    design, options = fit.designs[0], margins.margeff_options
    if not fit.refit or options["at"] != "overall" or any(f.tolerance for f in fit.flaws):
        return False
    # The result does not record atexog, so compute the effects without it.
    discrete = {key: getattr(margins, f"{key}_idx", None) is not None for key in ("dummy", "count")}
    with warnings.catch_warnings(action="ignore"):
        plain = margins.results.get_margeff(method=options["method"], **discrete)
    rows, at = triangular_factor(design.exog, design.weights), np.ix_(*[design.positions[0]] * 2)
    whitening = roots(rows @ fit.cov[at] @ rows.T)[1] @ rows
    ratios = whitening @ np.asarray(fit.results.cov_params())[at] @ whitening.T
    is_plain = np.array_equal(plain.margeff, margins.margeff, equal_nan=True)
    return is_plain and np.allclose(ratios, np.eye(len(ratios)), atol=TOLERATED / 2)


def _sharing_variables(formula: Formula) -> list[int]:
    """Return the positions of the coefficients whose column cannot change while the others stay."""
    read = {t: {name for v in t.variables for name in formula.inputs(v)} for t in formula.terms}
    counts = Counter(name for names in read.values() for name in names)
    return [
        position
        for term, names in read.items()
        if any(counts[name] > 1 for name in names) or any(v.width > 1 for v in term.variables)
        for position in term.positions[0].tolist()
    ]


def _contrasts(contrasts: ContrastResults) -> Estimates:
    if contrasts not in _T_TESTS:
        raise ModelError(
            "This result does not hold the covariance of its contrasts. Pass the result of a "
            "t_test() that was run in this program after importing statsmodels_hyptest."
        )
    results, given, cov_p, use_t = _T_TESTS[contrasts]
    fit = open_fit(results)
    parameters, (rows, nulls) = read_estimates(fit), _restrictions(results, given)
    reported = np.ravel(results.params, order="F")
    if not np.allclose(rows @ reported, contrasts.effect, rtol=1e-9, atol=0, equal_nan=True):
        raise ModelError("The matrix given to t_test() has changed since. Run t_test() again.")
    uses = [np.flatnonzero(row).tolist() for row in rows]
    balancing = balancing_by_term(fit, parameters, rows, uses)
    if cov_p is not None:
        parameters = parameters.replace(cov=np.array(cov_p, float))
    if use_t is not None and use_t != (parameters.df_resid is not None):
        df = float(contrasts.df_denom) if use_t else None
        parameters = parameters.replace(df_resid=df, strata=())
    estimates = parameters.transform(rows, as_names(contrasts.c_names))
    repeated = f"Leave out a contrast that the others imply. {parameters.limits.explanation}"
    shifted = {n: _SHIFTED.format(q) for n, q in zip(estimates.names, nulls, strict=True) if q}
    return estimates.replace(
        refused={**shifted, **estimates.refused},
        groups=balancing.groups(estimates.cov),
        limits=VarianceLimits(repeated, parameters.limits.rank),
        derivation=Derivation("contrasts"),
    )


def _restrictions(results: Any, given: Any) -> tuple[np.ndarray, np.ndarray]:
    """Read the first argument of ``t_test`` again: a matrix, and each row's value if it holds."""
    names = results.model.data.cov_names
    if np.ndim(results.params) == 2:
        names = [f"y{outcome}_{name}" for outcome, name in names]
    given = given.replace("`", "") if isinstance(given, str) else given  # formulaic's quotes
    try:
        read = patsy.DesignInfo(list(as_names(names))).linear_constraint(given)
    except (patsy.PatsyError, TypeError, ValueError) as error:
        raise ModelError(
            "The contrasts of this t_test() cannot be read again. Give them to it as a matrix."
        ) from error
    return read.coefs, read.constants.ravel()


def _pooled_effects(pooled: Any) -> Estimates:
    """Return the four pooled effects that the summary prints, with the studies as the sample."""
    if pooled.k < 2 or not np.isfinite(pooled.mean_effect_fe):
        raise ModelError("A pooled effect needs two or more studies, each with a finite estimate.")
    fixed = pooled.mean_effect_fe, pooled.var_eff_w_fe, pooled.var_hksj_fe
    random = pooled.mean_effect_re, pooled.var_eff_w_re, pooled.var_hksj_re
    # statsmodels lets the variance between studies go below 0, where its estimator is truncated.
    means, *variances = zip(fixed, random if pooled.tau2 > 0 else fixed, strict=True)
    sd = np.sqrt(np.ravel(variances))
    # As the weighted means of the same studies, the more precise one is their common part.
    overlap = sd[0] / sd[1]
    correlation = np.tile([[1, overlap], [overlap, 1]], (2, 2))
    names = "fixed effect", "random effect", "fixed effect wls", "random effect wls"
    return Estimates._assemble(
        names=names,
        params=np.array(means * 2, float),
        cov=correlation * np.outer(sd, sd),
        nobs=float(pooled.k),
        df_resid=float(pooled.df_resid) if pooled.use_t else None,
        k=1,
        unit="studies",
        model="Meta-analysis",
        limits=VarianceLimits("These all estimate one effect. Test one of them."),
        derivation=Derivation("pooled effects"),
    )
