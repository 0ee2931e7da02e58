"""Testing many simulated fits, in chunks that any worker can take."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from ...hypotheses import Hypotheses
from ...inference import (
    Batch,
    Rows,
    evaluate,
    read_source,
    rows_of,
)
from ...models import Estimates
from ...options import (
    Options,
    read_count,
)
from ...priors.prior import RowPriors, priors_for
from ...probability import Mass
from .population import Population

MOST_NOBS = 10**12
_MOST_REPS = 10**7
# A chunk's size follows from the design alone, so that n_jobs cannot change a result.
_CHUNK, _CHUNK_NUMBERS = 250, 1 << 20


class Experiment(NamedTuple):
    """All of a simulation except its sample size. `options.rng` is the seed of its chunks."""

    population: Population
    rows: Rows
    options: Options
    reps: int

    def run(
        self, nobs: int, n_jobs: int | None, progress: tqdm, wanted: np.ndarray | None = None
    ) -> tuple[Mass, Mass]:
        """Return the fit and complexity of every row in every replicate, or in those marked."""
        wanted = np.ones(self.reps, bool) if wanted is None else wanted
        size = min(_CHUNK, _CHUNK_NUMBERS // len(self.population.names) ** 2)
        self.priors(nobs, 1)  # What is wrong with the design fails here, not in a worker.
        masses = np.empty((2, len(Mass._fields), wanted.sum(), len(self.rows.labels)))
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

    def fits(self, nobs: int, count: int, rng: np.random.Generator) -> Batch:
        """Return `count` new fits."""
        params, cov = self.population.fits(nobs, self.options.standardize, count, rng)
        return Batch(self.template(nobs), params, cov, cov)

    def priors(self, nobs: int, count: int) -> RowPriors:
        """Return the priors of a few replicates."""
        batch = self.fits(nobs, count, np.random.default_rng(0))
        return priors_for(self.rows, batch, self.options)


def read_experiment(
    hypotheses: Hypotheses, population: Population, reps: Any, options: Options
) -> Experiment:
    """Validate the hypotheses and the options of a simulation."""
    if options.groups is not None:
        raise ValueError("groups does not apply to a simulation: its predictors are all normal.")
    reps = read_count("reps", reps, _MOST_REPS)
    source = read_source(population.template(population.least_nobs, options.standardize), options)
    seed = int(np.random.default_rng(options.rng).integers(2**63))
    rows = rows_of(source.compile(hypotheses), options)
    return Experiment(population, rows, source.options._replace(rng=seed), reps)


def _test_chunk(experiment: Experiment, nobs: int, start: int, wanted: np.ndarray) -> np.ndarray:
    rng = np.random.default_rng(np.random.SeedSequence(experiment.options.rng, spawn_key=(start,)))
    shared, params, cov, *_ = experiment.fits(nobs, len(wanted), rng)
    batch = Batch(shared, params[wanted], cov[wanted], cov[wanted])
    return np.array(evaluate(experiment.rows, batch, experiment.options, rng).masses)
