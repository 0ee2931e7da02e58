"""Opening what earlier releases stored.

Format 1, of release 0.1, pickled the objects themselves, under the paths that their classes had.
Those paths are answered here. A class whose fields are unchanged stands for itself, any other for
a bag of its old fields, and a result turns its old state into today's as it is unpickled.
"""

import sys
from collections import namedtuple
from dataclasses import fields
from functools import partialmethod
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from ..api import OrderTestResults
from ..geometry import boundaries
from ..hypotheses import resolve_name
from ..inference import Batch, LogValue
from ..inference.constraints import constraint_probabilities
from ..models import Estimates, Groups, triangular_factor
from ..priors.least_squares import least_squares_point
from ..priors.prior import RowPriors, posterior_of, priors_for
from ..priors.scale import Scale
from ..report.summaries import sample_size, simulate
from ..report.summaries.header import describe_point, describe_setup
from ..sensitivity import Sensitivity
from ..studies import Combination, Exploration, Pooled, Ranking, SampleSize, Simulation
from ..studies.rank.contest import Contest
from ..studies.rank.predictors import Predictor
from ..studies.sample_size.truth import standing
from .record import stored_classes

_PACKAGE = __name__.partition(".")[0]
_Prior = namedtuple("_Prior", "distribution nobs share scale_matters most_fraction")
_Design = namedtuple("_Design", "population rows options reps")
_Population = namedtuple("_Population", "names params corr sigma")
_OrderSample = namedtuple("_OrderSample", "rank_counts orders counts")

# By old module and name: today's name, or the bag for the old fields.
_PATHS: dict[str, dict[str, Any]] = {
    "comparison": {"Comparison": "Rows"},
    "constraints": {"Doubt": "Doubt"},
    "weighing": {"Figure": "LogValue"},
    "priors": {"Prior": _Prior},
    "hypotheses.regions": {
        name: name for name in ("Form", "AllOf", "AnyOf", "Piece", "Constraint", "Hypothesis")
    },
    "models.groups": {"GroupMoments": SimpleNamespace},
    "studies.combination": {"Combination": "Combination"},
    "studies.exploration": {"Exploration": "Exploration"},
    "studies.ladder": {"Ladder": "Ladder"},
    "studies.orders": {"OrderSample": _OrderSample},
    "studies.pooling": {"Pooled": "Pooled"},
    "studies.population": {"Population": _Population},
    "studies.power": {"SampleSize": "SampleSize"},
    "studies.ranking": {"Ranking": "Ranking"},
    "studies.replicates": {"Design": _Design},
    "studies.simulation": {"Simulation": "Simulation"},
}
# Release 0.1 seeded whatever a result worked out on request with this, whatever the call's rng.
_OLD_SEED = 440738


def accept_format_1() -> None:
    """Let `pickle` find the classes of format 1, and have results convert their state."""
    for path, classes in _PATHS.items():
        name = f"{_PACKAGE}.{path}"
        module = sys.modules.setdefault(name, ModuleType(name))
        for old, new in classes.items():
            setattr(module, old, stored_classes()[new] if isinstance(new, str) else new)
    for kind, convert in _CONVERSIONS.items():
        kind.__setstate__ = partialmethod(_set_state, convert)  # type: ignore[attr-defined]


def _set_state(result: Any, convert: Any, state: dict[str, Any]) -> None:
    new = convert(SimpleNamespace(**state))
    if isinstance(result, Estimates):
        result._freeze(**new)
    else:
        vars(result).update({f.name: new[f.name] for f in fields(result) if f.name in new})


def _estimates(old: Any) -> dict[str, Any]:
    moments = getattr(old, "groups", None)
    if moments is None:
        return vars(old)
    # Each group's triangular factor of its design and residuals, stacked.
    nobs, weights = moments.sizes.sum(), 1 / (len(moments.sizes) * moments.sizes[moments.owners])
    factor = triangular_factor(moments.factors, weights)
    root = moments.coordinates @ np.linalg.inv(factor[:-1, :-1])
    ratio = factor[-1, -1] ** 2 * nobs / (moments.factors[:, -1] ** 2).sum()
    cov = root @ root.T * moments.residual_variance / nobs
    return vars(old) | {
        "groups": Groups(tuple(map(str, moments.labels)), moments.sizes, cov, ratio)
    }


def _test(old: Any) -> dict[str, Any]:
    (centre, matrix, df), nobs, share, matters, most_fraction = old.prior
    rows, options = old.comparison, old.options
    rest = any(m and not h.has_equalities for m, h in zip(matters, rows.hypotheses, strict=True))
    count, scale = len(rows.labels), Scale(matrix, df, nobs, share or 0.0, most_fraction)
    if (centre.any() or any(matters)) and options.prior != "fractional":
        # All rows had one centre, and must keep it when sensitivity() varies the scale.
        named = dict(zip(old.estimates.names, centre[0].tolist(), strict=True))
        options = options._replace(prior_center=named)
    if (
        nobs
        and old.estimates.groups is None
        and old.estimates.df_resid
        and not hasattr(old, "imputations")
    ):
        options = options._replace(nobs=nobs)  # Under clustering it counted rows.
    if not isinstance(options.rng, int | np.integer):
        options = options._replace(rng=_OLD_SEED)
    prior = RowPriors(np.array([centre] * count), scale, (*matters, rest)[:count])
    return vars(old) | {"rows": rows, "options": options, "prior": prior, "as_ratios": {}}


def _pooled(old: Any) -> dict[str, Any]:
    new, count = _test(old), len(old.imputations)
    rng, averaged = np.random.default_rng(_OLD_SEED), []
    posteriors = [posterior_of(Batch.of([each]), old.options) for each in old.imputations]
    for hypothesis in old.comparison.hypotheses:
        found = [
            constraint_probabilities(hypothesis.constraints, each, old.options.rtol, rng)
            for each in posteriors
        ]
        logs, errors = np.array(found).swapaxes(0, 1)
        with np.errstate(invalid="ignore"):  # An equality has no probability.
            log = np.logaddexp.reduce(logs) - np.log(count)
            ratios = np.exp(logs - log)
        spread = ratios.std(axis=0, ddof=1) / np.sqrt(count)
        averaged.append(LogValue(log, np.hypot((ratios * errors).mean(axis=0), spread)))
    return new | {"averaged": tuple(averaged)}


def _ranking(old: Any) -> dict[str, Any]:
    """Keep only the ranked coefficients, so that the seed gives the draws that it gave."""
    new, at = _test(old), old.positions
    predictors = tuple(Predictor(label, (i,)) for i, label in enumerate(old.comparison.labels))
    centres, scale, matters = new["prior"]
    scale = scale._replace(matrix=scale.matrix[:, at[:, None], at])
    return new | {
        "estimates": old.estimates.select(at),
        "rows": Contest(predictors, old.absolute, old.comparison.weights),
        "prior": RowPriors(centres[..., at], scale, matters),
    }


def _exploration(old: Any) -> dict[str, Any]:
    weights = dict(zip(("negative", "zero", "positive"), old._weights, strict=True))
    return vars(old) | {"pmp": old._pmp, "prior_probabilities": weights, "header": old._header}


def _simulation(old: Any) -> dict[str, Any]:
    design = old._design
    header = _simulated_header(design, old.nobs)
    return vars(old) | {"rows": design.rows, "masses": old._masses, "header": header}


def _sample_size(old: Any) -> dict[str, Any]:
    design = old._design
    hypotheses, true = design.rows.hypotheses, _true_estimates(design, 10**12).params
    return vars(old) | {
        "hypotheses": hypotheses,
        "powers": old._powers,
        "reps": design.reps,
        "caveat": sample_size.why_bounded(hypotheses, [standing(h, true) for h in hypotheses]),
        "header": sample_size.for_any_size(_simulated_header(design, 10**12)),
    }


def _true_estimates(design: Any, nobs: int) -> Estimates:
    names, params, corr, sigma = design.population
    k, scaling = len(names), None
    if how := design.options.standardize:
        names, params = (
            names[1:],
            params[1:] / np.hypot(sigma, (params[1:] @ corr @ params[1:]) ** 0.5),
        )
        scaling = "standardized" + ", with the sampling error of the SDs" * (how == "delta")
    estimates = Estimates(
        dict(zip(names, params, strict=True)), np.ones(len(names)), nobs, nobs - k
    )
    return estimates.replace(k=k, model="OLS on simulated data", scaling=scaling)


def _simulated_header(design: Any, nobs: int) -> dict[str, str]:
    """Format 1 held a simulation's design, and worked out the header when it was shown."""
    estimates, options = _true_estimates(design, nobs), design.options
    hypotheses, names = design.rows.hypotheses, np.array(estimates.names, dtype=object)
    centres = np.zeros((2, len(names)))
    planes = boundaries([form for each in hypotheses for form in each.boundary], len(names))
    if planes[1].any() and options.prior != "diffuse":
        # Two unlike covariances show whether the centre varied with the replicate.
        unlike = np.array([estimates.cov, np.diag(1.0 + np.arange(len(names)))])
        centres = least_squares_point(*planes, unlike)
    given = options.prior_center
    for name, value in given.items() if isinstance(given, dict) else ():
        centres[:, resolve_name(name, estimates.names)] = value
    if isinstance(given, float):
        centres[:] = given
    used = sorted({position for each in hypotheses for position in each.coefficients()})
    centre = describe_point(names[used].tolist(), centres[0, used])
    if not np.allclose(centres[0], centres[1], atol=0):
        centre = "closest to the boundaries, in each replicate"
    scale = priors_for(design.rows, Batch.of([estimates]), options).scale
    header = describe_setup(estimates, options, scale, centre)
    return (
        header | simulate.describe_population(design.population) | {"Replicates": str(design.reps)}
    )


_CONVERSIONS: dict[type, Any] = {
    Estimates: _estimates,
    OrderTestResults: _test,
    Pooled: _pooled,
    Ranking: _ranking,
    Sensitivity: vars,
    Combination: vars,
    Exploration: _exploration,
    Simulation: _simulation,
    SampleSize: _sample_size,
}
