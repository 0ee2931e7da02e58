"""The prior, the fit and the complexity of "this predictor is the largest", for every predictor."""

from __future__ import annotations

import numpy as np
from tqdm import tqdm

from ...inference import Batch
from ...models import Estimates
from ...options import Options
from ...priors.prior import RowPriors, posterior_of, priors_for
from ...probability import Distribution, Mass
from . import chances
from .contest import Contest, largest
from .sizes import SizeIntegrals

# The complexities' part of rtol where shared draws give them, which leaves the fits 0.8 of it.
_SHARE = 0.6


def shared_prior(contest: Contest, estimates: Estimates, options: Options) -> RowPriors:
    """Return the prior of the first row for all: their boundaries meet in the same points."""
    first = priors_for(contest.stated(largest), Batch.of([estimates]), options)
    count = len(contest.labels)
    return RowPriors(first.centres.repeat(count, axis=0), first.scale, first.scale_matters * count)


def weighed(
    contest: Contest,
    estimates: Estimates,
    prior: RowPriors,
    options: Options,
    rng: np.random.Generator,
    progress: tqdm,
    fit: Mass | None = None,
) -> tuple[Mass, Mass]:
    """Return the rows' fit, unless it is given, and their complexity, with shape (1, rows)."""
    count, orders = len(contest.predictors), np.array(contest.each_first())
    if contest.has_sizes and options.method == "auto":

        def under(distribution: Distribution) -> Mass:
            integrals = SizeIntegrals(contest, distribution, options.rtol / 2**0.5, rng, progress)
            return Mass(*np.array(integrals.each_largest(range(count)))[:, None])

        return fit or under(posterior_of(Batch.of([estimates]), options)), under(prior.of_row(0))

    known = {} if fit is None else {"fit": np.array(fit)[:, 0]}
    complexity = np.full((len(Mass._fields), count), np.nan)
    is_plain = options.method == "auto" and not prior.centres.any()
    if fit is None and is_plain and count >= chances.FEWEST:
        scale, rtol = prior.scale.matrix[0], _SHARE * options.rtol
        complexity = chances.chances_of_largest(scale, contest.absolute, rtol, rng, progress)

    masses = np.empty((2, len(Mass._fields), 1, count))
    # The rows that the shared draws have not settled get an integral for their complexity too.
    is_open = np.isnan(complexity[0])
    for part, given in [(is_open, known), (~is_open, {"complexity": complexity})]:
        own = {name: fields[:, part] for name, fields in given.items()}
        masses[:, :, 0, part] = contest.evaluate(
            largest, orders[part].tolist(), estimates, options, rng, progress, **own
        )
    return Mass(*masses[0]), Mass(*masses[1])
