"""Testing many simulated fits, in chunks that any worker can take."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from tqdm import tqdm

from ...inference import Batch, Rows, evaluate, warn_if_inaccurate
from ...options import Options
from ...priors.prior import RowPriors, priors_for
from ...probability import Mass
from .population import Population

# The largest sample, which also stands for an infinite one where only the truth is wanted.
MOST_NOBS = 10**12
# The most replicates in a chunk, and the most numbers in their covariances. A chunk's size follows
# from the design alone, so that n_jobs cannot change a result.
_CHUNK, _CHUNK_NUMBERS = 250, 1 << 20
# Not every backend of joblib can hand over chunks as they finish, so they run in rounds, each
# with this many for a worker.
_ROUND = 4
# Replicates from which the header learns whether the prior's centre varies.
_GLANCE = 50


class Experiment(NamedTuple):
    """All of a simulation except its sample size. `options.rng` is the seed of its chunks."""

    population: Population
    rows: Rows
    options: Options
    reps: int

    def run(
        self, nobs: int, n_jobs: int | None, progress: tqdm, wanted: np.ndarray | None = None
    ) -> tuple[Mass, Mass]:
        """Return the fit and complexity of every row in every replicate, or in those marked.

        They are NaN in an untestable replicate.
        """
        wanted = np.ones(self.reps, bool) if wanted is None else wanted
        size = min(_CHUNK, _CHUNK_NUMBERS // len(self.population.names) ** 2)
        starts = [at for at in range(0, self.reps, size) if wanted[at : at + size].any()]
        masses = np.empty((2, len(Mass._fields), wanted.sum(), len(self.rows.labels)))
        done, together = 0, _ROUND * effective_n_jobs(n_jobs)
        with Parallel(n_jobs) as parallel:
            for first in range(0, len(starts), together):
                for chunk in parallel(
                    delayed(self._test_chunk)(nobs, start, wanted[start : start + size])
                    for start in starts[first : first + together]
                ):
                    masses[:, :, done : done + chunk.shape[2]] = chunk
                    done += chunk.shape[2]
                    progress.update(chunk.shape[2])
        return Mass(*masses[0]), Mass(*masses[1])

    def warn_if_inaccurate(self, runs: Sequence[tuple[Mass, Mass]]) -> None:
        """Warn the caller of a public function once, if a test in some runs missed `rtol`."""
        masses = np.concatenate(runs, axis=2)
        fit, complexity = masses[:, :, ~np.isnan(masses[0, 0, :, 0])]
        warn_if_inaccurate(
            Mass(*fit), Mass(*complexity), self.rows.labels, self.options, stacklevel=3
        )

    @property
    def least_nobs(self) -> int:
        """The smallest sample that has a residual degree of freedom and the prior's share."""
        share = self.priors_at_truth(MOST_NOBS).scale.share
        return max(len(self.population.names) + 1, math.ceil(share))

    def priors_at_truth(self, nobs: int) -> RowPriors:
        """Return the priors of a fit that hits the true values, refusing what no fit can have."""
        return priors_for(self.rows, Batch.of([self.population.template(nobs)]), self.options)

    def centres(self, nobs: int) -> np.ndarray:
        """Return the priors' centres in some replicates, with shape (rows, replicates, k)."""
        wanted = np.ones(_GLANCE, bool)
        batches = self._batches(nobs, wanted, np.random.default_rng(0))
        priors = [priors_for(self.rows, batch, self.options) for _, batch in batches]
        return np.hstack([each.centres for each in priors or [self.priors_at_truth(nobs)]])

    def _test_chunk(self, nobs: int, start: int, wanted: np.ndarray) -> np.ndarray:
        # Unless sizes can share their random numbers smoothly, independent errors serve a search
        # best: they average out.
        key = (start,) if self.population.is_smooth else (start, nobs)
        rng = np.random.default_rng(np.random.SeedSequence(self.options.rng, spawn_key=key))
        masses = np.full((2, len(Mass._fields), len(wanted), len(self.rows.labels)), np.nan)
        for members, batch in self._batches(nobs, wanted, rng):
            masses[:, :, members] = evaluate(self.rows, batch, self.options, rng).masses
        return masses[:, :, wanted]

    def _batches(
        self, nobs: int, wanted: np.ndarray, rng: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, Batch]]:
        """Draw fits, and yield the wanted and testable ones by their number of coefficients."""
        fits = self.population.fits(nobs, len(wanted), rng)
        template = self.population.template(nobs)
        wanted = wanted & fits.is_testable
        for lost in np.unique(fits.lost[wanted]).tolist():
            members, df = wanted & (fits.lost == lost), template.df_resid
            shared = template.replace(k=template.k - lost, df_resid=df and df + lost)
            own = fits.params, fits.cov, fits.prior_cov, fits.variance_ratio
            yield members, Batch(shared, *(part[members] for part in own))
