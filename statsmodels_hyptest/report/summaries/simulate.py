"""The summary of a simulation."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ...inference import plain
from ..digits import (
    format_error,
    format_estimate,
    format_log,
    format_setting,
)
from ..summary import Summary, Table
from .header import describe_point, describe_setup

if TYPE_CHECKING:
    from ...studies import Simulation
    from ...studies.simulate.population import Population
    from ...studies.simulate.replicates import Experiment


def summarize_simulation(simulation: Simulation) -> Summary:
    """Return the design, the shares of Bayes factors above 1, 3 and 10, and quantiles."""
    shares, quantiles, means = [], [], []
    for row, hypothesis in enumerate(simulation.rows.hypotheses):
        for factor, (above, (values, errors)) in simulation.statistics(row).items():
            name = f"{hypothesis.label} {factor}"
            shares.append([name, *map(format_estimate, *above)])
            # The errors are printed too, so a quantile keeps one uncertain digit.
            quantiles.append([name, *map(format_log, values, np.nan_to_num(errors) / 10)])
            quantiles.append(["  relative error", *map(_format_spread, errors)])
        if not hypothesis.has_equalities:
            both = [plain(mass.log[:, row]) for mass in simulation.masses]
            means.append([hypothesis.label, *map(_format_mean, both)])
    thresholds = [f"above {threshold}" for threshold in simulation.THRESHOLDS]
    levels = [f"{level:.0%}" for level in simulation.LEVELS.values()]
    tables = [
        Table((hypothesis.label, hypothesis.text) for hypothesis in simulation.rows.hypotheses),
        Table(shares, ["", *thresholds], "Share of replicates"),
        Table(quantiles, ["", *levels], "Quantiles"),
    ]
    if means:
        tables.append(Table(means, ["", "fit", "complexity"], "Means"))
    notes = [
        "Errors, also those in parentheses, are Monte Carlo standard errors. Four times the"
        " reps halves them.",
        "bf_unconstrained: Bayes factor against no constraints. bf_complement: against the"
        " hypothesis being false. fit and complexity: posterior and prior probability.",
    ]
    if any(np.isinf([mass.error, mass.complement_error]).any() for mass in simulation.masses):
        notes.append(
            "In some replicates no draws were counted on one side. A posterior count of zero"
            " is taken here as a probability of 0; a prior one leaves the figures unknown."
            ' Leave out method="sampling", or raise draws.'
        )
    return Summary("Simulated Bayes Factors", simulation.header, tables, (), notes)


def describe_population(population: Population) -> dict[str, str]:
    """Return the part of a header that says what the samples are drawn from."""
    pairs = zip(population.names, population.params, strict=True)
    between = population.corr[np.triu_indices(len(population.corr), 1)]
    ends = (between.min(), between.max()) if between.size else (0, 0)
    return {
        "True Coefficients": ", ".join(f"{n} = {format_setting(b)}" for n, b in pairs),
        "Residual SD": format_setting(population.sigma),
        "Predictors": "standard normal, correlation "
        + " to ".join(dict.fromkeys(map(format_setting, ends))),
    }


def describe_experiment(experiment: Experiment, nobs: int) -> dict[str, str]:
    """Return the header: the test that each replicate gets, and the population."""
    estimates, prior = experiment.template(nobs), experiment.priors(nobs, 2)
    used = sorted({i for each in experiment.rows.hypotheses for i in each.coefficients()})
    one, other = prior.centres[0][:, used]
    centre = describe_point([estimates.names[position] for position in used], one)
    if not np.allclose(one, other, atol=0):
        centre = "closest to the boundaries, in each replicate"
    header = describe_setup(estimates, experiment.options, prior.scale, centre)
    return (
        header | describe_population(experiment.population) | {"Replicates": str(experiment.reps)}
    )


def _format_spread(error: float) -> str:
    return f"({format_error(error)})"


def _format_mean(values: np.ndarray) -> str:
    error = values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    return f"{values.mean():.3g} {_format_spread(error)}"
