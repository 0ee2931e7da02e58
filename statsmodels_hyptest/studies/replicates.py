"""Testing many simulated fits, in chunks that any worker can take."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from .. import report
from ..hypotheses import Hypotheses, compile_hypotheses
from ..inference.comparison import Comparison, compare
from ..inference.results import Evidence
from ..inference.weighing import weigh
from ..models import Estimates
from ..options import Options, read_count, read_options
from ..priors.prior import Prior, posterior_of, prior_for
from ..probability import Distribution, Mass
from .population import Population

MOST_NOBS = 10**12
_MOST_REPS = 10**7
# A chunk's size follows from the design alone, so that n_jobs cannot change a result.
_CHUNK, _CHUNK_NUMBERS = 250, 1 << 20


class Design(NamedTuple):
    """All of a simulation except its sample size. `options.rng` is the seed of its chunks."""

    population: Population
    comparison: Comparison
    options: Options
    reps: int

    def run(
        self, nobs: int, n_jobs: int | None, progress: tqdm, wanted: np.ndarray | None = None
    ) -> tuple[Mass, Mass]:
        """Return the fit and complexity of every row in every replicate, or in those marked."""
        wanted = np.ones(self.reps, bool) if wanted is None else wanted
        size = min(_CHUNK, _CHUNK_NUMBERS // len(self.population.names) ** 2)
        self.first_prior(nobs)  # What is wrong with the design fails here, not in a worker.
        masses = np.empty((2, len(Mass._fields), wanted.sum(), len(self.comparison.labels)))
        chunks = Parallel(n_jobs, return_as="generator")(
            delayed(_test_chunk)(self, nobs, start, wanted[start : start + size])
            for start in range(0, self.reps, size)
            if wanted[start : start + size].any()
        )
        done = 0
        for chunk in chunks:
            masses[:, :, done : done + chunk.shape[2]] = chunk
            done += chunk.shape[2]
            progress.update(chunk.shape[2])
        return Mass(*masses[0]), Mass(*masses[1])

    def template(self, nobs: int) -> Estimates:
        """Return what all fits of this size share."""
        return self.population.template(nobs, self.options.standardize)

    def first_prior(self, nobs: int) -> Prior:
        """Return the prior of one replicate."""
        return self.distributions(nobs, 1, np.random.default_rng(self.options.rng))[1]

    def distributions(
        self, nobs: int, count: int, rng: np.random.Generator
    ) -> tuple[Distribution, Prior]:
        """Return the posteriors and priors of `count` new fits."""
        estimates = self.template(nobs)
        params, cov = self.population.fits(nobs, self.options.standardize, count, rng)
        posterior = posterior_of(estimates, self.options)._replace(loc=params, scale=cov)
        return posterior, prior_for(self.comparison.hypotheses, posterior, estimates, self.options)

    def describe(self, nobs: int) -> dict[str, str]:
        """Return a summary's header: the population, and the test that each replicate gets."""
        population, estimates = self.population, self.template(nobs)
        posterior, prior = self.distributions(nobs, 2, np.random.default_rng(0))
        nothing = Mass(*np.zeros((len(Mass._fields), 0)))
        test = Evidence(estimates, self.options, self.comparison, posterior, prior, (nothing,) * 2)
        header = dict(report.describe_setup(test))
        one, other = prior.distribution.loc
        if self.options.prior != "fractional" and not np.allclose(one, other, atol=0):
            header["Prior Centre"] = "closest to the boundaries, in each replicate"
        pairs = zip(population.names, population.params, strict=True)
        between = population.corr[np.triu_indices(len(population.corr), 1)]
        ends = (between.min(), between.max()) if between.size else (0, 0)
        return header | {
            "True Coefficients": ", ".join(f"{n} = {report.format_setting(b)}" for n, b in pairs),
            "Residual SD": report.format_setting(population.sigma),
            "Predictors": "standard normal, correlation "
            + " to ".join(dict.fromkeys(map(report.format_setting, ends))),
            "Replicates": str(self.reps),
        }


def read_design(
    hypotheses: Hypotheses,
    population: Population,
    reps: Any,
    given: Mapping[str, Any],
    default_rtol: float,
) -> Design:
    """Validate the hypotheses and the options of a simulation."""
    options = read_options(given)
    if options.groups is not None:
        raise ValueError("groups does not apply to a simulation: its predictors are all normal.")
    if "rtol" not in given and options.method == "auto":
        options = options._replace(rtol=default_rtol)
    reps = read_count("reps", reps, _MOST_REPS)
    estimates = population.template(population.least_nobs, options.standardize)
    compiled = compile_hypotheses(hypotheses, estimates.names, estimates.refused)
    seed = int(np.random.default_rng(options.rng).integers(2**63))
    return Design(population, compare(compiled, options), options._replace(rng=seed), reps)


def read_jobs(n_jobs: Any) -> int | None:
    """Validate a number of workers, as joblib counts them."""
    if n_jobs is None:
        return None
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, int | np.integer) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of workers, or -1 for all, not {n_jobs!r}.")
    return int(n_jobs)


def log_factors(fit: Mass, complexity: Mass) -> dict[str, np.ndarray]:
    """Return both log Bayes factors, with a posterior count of zero taken at face value.

    Dropping such replicates would bias every share. A prior count of zero leaves NaN.
    """

    def known(log: np.ndarray, error: np.ndarray) -> np.ndarray:
        return np.where(np.isinf(error), np.nan, log)

    unconstrained = fit.log - known(complexity.log, complexity.error)
    outside = known(complexity.log_complement, complexity.complement_error)
    with np.errstate(invalid="ignore"):  # Hu has no complement.
        return {
            "bf_unconstrained": unconstrained,
            "bf_complement": unconstrained - fit.log_complement + outside,
        }


def _test_chunk(design: Design, nobs: int, start: int, wanted: np.ndarray) -> np.ndarray:
    rng = np.random.default_rng(np.random.SeedSequence(design.options.rng, spawn_key=(start,)))
    posterior, prior = design.distributions(nobs, len(wanted), rng)
    tested, against = (
        Distribution(loc[wanted], scale[wanted], df)
        for loc, scale, df in (posterior, prior.distribution)
    )
    return np.array(weigh(design.comparison, tested, against, design.options, rng))
