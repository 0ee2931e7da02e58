"""The prior, the fit and the complexity of "this predictor is the largest", for every predictor."""

from __future__ import annotations

import numpy as np
from tqdm import tqdm

from ...inference import Batch
from ...models import Estimates
from ...options import Options
from ...priors.prior import RowPriors, priors_for
from ...probability import Mass
from . import chances
from .contest import Contest, largest

# The complexities' part of rtol where shared draws give them, which leaves the fits 0.8 of it.
_SHARE = 0.6


def shared_prior(contest: Contest, estimates: Estimates, options: Options) -> RowPriors:
    """Return the prior of the first row for all: their boundaries meet in the same points."""
    first, count = (
        priors_for(contest.stated(largest), Batch.of([estimates]), options),
        len(contest.labels),
    )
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
    count, predictors = len(contest.predictors), contest.predictors
    # The others come by their width, so that all predictors of one width share a region.
    orders = np.array(
        [
            [first, *sorted(others, key=lambda each: len(predictors[each].positions))]
            for first, *others in contest.each_first()
        ]
    )
    known = {} if fit is None else {"fit": np.array(fit)[:, 0]}
    complexity = np.full((len(Mass._fields), count), np.nan)
    is_plain = not (contest.has_sizes or prior.centres.any() or options.method == "sampling")
    if fit is None and is_plain and count >= chances.FEWEST:
        scale, rtol = prior.scale.matrix[0], _SHARE * options.rtol
        complexity = chances.chances_of_largest(scale, contest.absolute, rtol, rng, progress)

    masses = np.empty((2, len(Mass._fields), 1, count))
    is_open = np.isnan(complexity[0])
    for part, given in (is_open, known), (~is_open, {"complexity": complexity}):
        own = {name: fields[:, part] for name, fields in given.items()}
        masses[:, :, 0, part] = contest.evaluate(
            largest, orders[part].tolist(), estimates, options, rng, progress, **own
        )
    return Mass(*masses[0]), Mass(*masses[1])
