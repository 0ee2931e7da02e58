"""The summary of a simulation."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ...inference import plain
from ..digits import format_error, format_estimate, format_log, format_setting
from ..summary import Summary, Table
from .header import describe_centres, describe_setup
from .notes import MORE_DRAWS

if TYPE_CHECKING:
    from ...studies import Simulation
    from ...studies.simulate.replicates import Experiment
    from ...studies.simulate.spread import Spread

# A summary shows the share of Bayes factors above each threshold, and these quantiles.
THRESHOLDS = (1, 3, 10)
LEVELS = {"q05": 0.05, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q95": 0.95}


def summarize_simulation(
    simulation: Simulation, spreads: Mapping[tuple[str, str], Spread], is_testable: np.ndarray
) -> Summary:
    """Return the design, the shares of Bayes factors above 1, 3 and 10, and quantiles."""
    shares, quantiles = [], []
    for key, (above, above_errors, logs, errors) in spreads.items():
        shares.append([" ".join(key), *map(format_estimate, above, above_errors)])
        # The errors are printed too, so a quantile keeps one uncertain digit.
        quantiles.append([" ".join(key), *map(format_log, logs, np.nan_to_num(errors) / 10)])
        quantiles.append(["  relative error", *map(_format_spread, errors)])
    hypotheses = simulation.rows.hypotheses
    means = [
        [each.label, *(_format_mean(plain(m.log[is_testable, row])) for m in simulation.masses)]
        for row, each in enumerate(hypotheses)
        if not each.has_equalities and is_testable.any()
    ]
    tables = [
        Table((hypothesis.label, hypothesis.text) for hypothesis in hypotheses),
        Table(shares, ["", *(f"above {each}" for each in THRESHOLDS)], "Share of replicates"),
        Table(quantiles, ["", *(f"{level:.0%}" for level in LEVELS.values())], "Quantiles"),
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
            f" {MORE_DRAWS}"
        )
    if not is_testable.all():
        notes.append(describe_untestable(1 - is_testable.mean(), "the samples"))
    return Summary("Simulated Bayes Factors", simulation.header, tables, (), notes)


def describe_untestable(share: float, samples: str) -> str:
    """Say how many samples had no test, and how they count."""
    return (
        f"{100 * share:.3g}% of {samples} could not be tested, because a level was missing or the"
        " outcomes were separated. They count as no evidence, a Bayes factor of 1."
    )


def describe_model(family: str) -> str:
    """Name the model of the replicates, for the header."""
    return f"{family} on simulated data"


def describe_experiment(experiment: Experiment, nobs: int) -> dict[str, str]:
    """Return the header: the test that each replicate gets, and the population."""
    population = experiment.population
    estimates, scale = population.template(nobs), experiment.priors_at_truth(nobs).scale
    centre, *others = {
        describe_centres(experiment.rows, estimates.names, centres)
        for centres in experiment.centres(nobs).swapaxes(0, 1)
    }
    if others:
        centre = "set by each hypothesis's boundaries, in each replicate"
    header = describe_setup(estimates, experiment.options, scale, centre)
    return header | describe_population(population) | {"Replicates": str(experiment.reps)}


def describe_population(population: Any) -> dict[str, str]:
    """Return the part of a header that says what the samples are drawn from."""
    pairs = zip(population.names, population.params, strict=True)
    label, truth = "True Coefficients", ", ".join(f"{n} = {format_setting(b)}" for n, b in pairs)
    if hasattr(population, "corr"):
        between = population.corr[np.triu_indices(len(population.corr), 1)]
        ends = map(format_setting, (between.min(), between.max()) if between.size else (0,))
        drawn = {"Predictors": f"standard normal, correlation {' to '.join(dict.fromkeys(ends))}"}
    elif population.members is None:
        label, drawn = "True Means", {"Design": f"{len(population.names)} equal groups"}
    else:
        drawn = {"Predictors": f"drawn from the design's {len(population.members)} rows"}
        if population.cells is not None:
            drawn["Prior Groups"] = f"{len(set(population.cells))}, as they occur in each sample"
    sigma = {"Residual SD": format_setting(population.sigma)} if population.sigma else {}
    return {label: truth} | sigma | drawn


def _format_spread(error: float) -> str:
    return f"({format_error(error)})"


def _format_mean(values: np.ndarray) -> str:
    error = values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    return f"{values.mean():.3g} {_format_spread(error)}"
