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
from ...options import Options, read_count, read_positive
from ...priors.cells import categorical_variables, cells_of
from ...quantities.standardize import LEVEL
from ...quantities.z_scores import z_scores
from .design import TrueModel, read_design
from .normal import read_normal
from .population import Population
from .replicates import MOST_NOBS, Experiment
from .sampled import SampledPopulation

# Every replicate's masses are kept, at 64 bytes a row.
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
        truth, z_scored = model.truth, None
        if options.standardize:
            truth, z_scored = _standardized(model, options)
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
    directions = source.directions(rows)
    cells = shares = None
    if options.groups is None and model.fit is None:
        cells = np.arange(len(names))
    elif options.groups is None and model.fit:
        compared = ({*each.coefficients()} - {*each.only_sized} for each in rows.hypotheses)
        used = sorted({names.index(truth.names[at]) for each in compared for at in each})
        variables = categorical_variables(model.fit, used, source.compares_z_scores(directions))
        if found := cells_of(variables):
            _, cells, shares = found
    parts = [part for part in (model.exog, model.offset, cells) if part is not None]
    table = pd.DataFrame(np.column_stack(parts))
    members = table.groupby(list(table), sort=False).ngroup().to_numpy()
    first = np.unique(members, return_index=True)[1]
    basis = np.linalg.inv(np.linalg.qr(model.exog, mode="r")) * len(members) ** 0.5
    return SampledPopulation(
        family=model.family,
        names=names,
        params=model.truth.params,
        sigma=model.sigma,
        exog=model.exog[first] @ basis,
        basis=basis,
        offset=None if model.offset is None else model.offset[first],
        members=None if model.fit is None else members,
        truth=truth,
        directions=np.vstack(directions),
        cells=None if cells is None else cells[first],
        group_shares=1.0 if shares is None else shares,
        share=options.fraction * (len(names) + 1),
        z_scored=z_scored,
    )


def _standardized(model: TrueModel, options: Options) -> tuple[Estimates, np.ndarray]:
    """Return the standardized truth and the z-scored columns, if standardizing only scales them."""
    is_allowed = model.family != "WLS" and options.standardize is True
    z = z_scores(formulas_of(model.fit)[0]) if model.fit and is_allowed else None
    if z is None or z.has_products or not z.intercepts.any():
        raise ModelError(
            "With design, only standardize=True applies, to an unweighted model with an intercept"
            " and no interaction or power of a numeric variable. For any other, leave it out and"
            " give the predictors and params in standard deviations."
        )
    truth = model.truth
    params = truth.params * np.where(z.scaled, model.exog.std(axis=0), 1.0)
    if model.sigma is not None:
        params = params / np.hypot((model.exog @ truth.params).std(), model.sigma)
    refused = {truth.names[at]: LEVEL for at in np.flatnonzero(z.intercepts)}
    scaled = truth.replace(
        params=params, standardized=True, scaling="standardized", refused=refused
    )
    return scaled, z.scaled
