"""From the arguments that `simulate` and `sample_size` share to an `Experiment`."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ...errors import ModelError
from ...hypotheses import Hypotheses
from ...inference import Rows, Source, read_source, rows_of
from ...models import Estimates, Fit
from ...models.formula import formulas_of
from ...models.formula.expressions import powers
from ...options import Options, read_count, read_positive
from ...priors.cells import categorical_variables, cells_of
from ...quantities.standardize import LEVEL
from .design import TrueModel, read_design
from .normal import read_normal
from .population import Population
from .replicates import MOST_NOBS, Experiment
from .sampled import SampledPopulation

_MOST_REPS = 10**7


def read_experiment(
    hypotheses: Hypotheses,
    params: Any,
    design: Any,
    sigma: Any,
    corr: Any,
    reps: Any,
    options: Options,
) -> Experiment:
    """Validate the population, the hypotheses and the options of a simulation."""
    if options.groups is not None and options.groups is not False:
        raise ValueError(
            "groups does not apply to a simulation, which finds them in design as a test does in a"
            " fit. Leave it out, or pass groups=False for a prior without groups."
        )
    reps = read_count("reps", reps, _MOST_REPS)
    sigma = None if sigma is None else read_positive("sigma", sigma)
    population: Population
    if design is None:
        population = read_normal(params, sigma, corr, options.standardize)
        source = _source(population.template(MOST_NOBS), None, options)
        rows = rows_of(source.compile(hypotheses), options)
    elif corr is not None:
        raise ValueError("corr does not apply with design, which sets the predictors itself.")
    else:
        model = read_design(design, params, sigma)
        z_scored = _z_scored(model, options) if options.standardize else None
        truth = model.truth if z_scored is None else _standardized(model, z_scored)
        source = _source(truth, model.fit, options)
        rows = rows_of(source.compile(hypotheses), options)
        population = _sampled(model, source, rows, options, z_scored)
    seed = int(np.random.default_rng(options.rng).integers(2**63))
    return Experiment(population, rows, source.options._replace(rng=seed), reps)


def _source(truth: Estimates, fit: Fit | None, options: Options) -> Source:
    return read_source(truth, options._replace(groups=None))._replace(fit=fit)


def _sampled(
    model: TrueModel, source: Source, rows: Rows, options: Options, z_scored: np.ndarray | None
) -> SampledPopulation:
    """Reduce a table to its distinct rows, with what the test of `rows` needs of a sample."""
    names, truth = model.truth.names, source.estimates
    cells = None
    if options.groups is None:
        used = {truth.names[at] for each in rows.hypotheses for at in each.coefficients()}
        cells = np.arange(len(names)) if model.fit is None else _cells(model.fit, used, options)
    parts = [part for part in (model.exog, model.offset, cells) if part is not None]
    table = pd.DataFrame(np.column_stack(parts))
    members = table.groupby(list(table), sort=False).ngroup().to_numpy()
    first = np.unique(members, return_index=True)[1]
    basis = np.linalg.inv(np.linalg.qr(model.exog, mode="r")) * len(members) ** 0.5
    return SampledPopulation(
        model.family,
        names,
        model.truth.params,
        model.sigma,
        basis.T @ model.exog[first].T,
        basis,
        None if model.offset is None else model.offset[first],
        None if model.fit is None else members,
        truth,
        np.vstack(source.directions(rows)),
        None if cells is None else cells[first],
        options.fraction * (len(names) + 1),
        z_scored,
    )


def _cells(fit: Fit, used: set[str], options: Options) -> np.ndarray | None:
    positions = sorted(map(fit.names.index, used))
    found = cells_of(categorical_variables(fit, positions, bool(options.standardize)))
    return None if found is None else found.codes


def _z_scored(model: TrueModel, options: Options) -> np.ndarray:
    """Mark the numeric columns, refusing a model in which standardizing is more than scaling."""
    terms = formulas_of(model.fit)[0].terms if model.fit else ()
    numeric = [term for term in terms if not all(each.levels for each in term.variables)]
    is_plain = all(
        [(each.width, sum(powers(each.name).values())) for each in term.variables] == [(1, 1)]
        for term in numeric
    )
    has_intercept = any(not term.variables for term in terms)
    if not (is_plain and has_intercept) or model.family == "WLS" or options.standardize == "delta":
        raise ModelError(
            "With design, only standardize=True applies, to an unweighted model with an intercept"
            " and no interaction, power or spline of a numeric variable. For any other, leave it"
            " out and give the predictors and params in standard deviations."
        )
    marked = np.zeros(len(model.truth.names), bool)
    for term in numeric:
        marked[term.columns] = True
    return marked


def _standardized(model: TrueModel, z_scored: np.ndarray) -> Estimates:
    truth, sd = model.truth, model.exog.std(axis=0)
    params = truth.params * np.where(z_scored, sd, 1.0)
    if model.sigma is not None:
        params = params / np.hypot((model.exog @ truth.params).std(), model.sigma)
    refused = {truth.names[np.ptp(model.exog, axis=0).argmin()]: LEVEL}
    return truth.replace(params=params, standardized=True, scaling="standardized", refused=refused)
