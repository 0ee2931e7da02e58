"""From a fit to its ranking."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np

from ...inference import progress_bar, read_source, row_weights, warn_if_inaccurate
from ...inference.bounds import FLOOR, floored
from ...models import Estimates, Fit, open_fit
from ...options import read_flag, read_options, seeded, takes_options
from ...probability import Mass
from ...quantities.cautions import Cautions, cautions_for
from ...quantities.derived import derived_estimates
from .contest import Contest, largest
from .predictors import chosen_predictors, in_coordinates, standardizes
from .ranking import Ranking
from .weighing import shared_prior, weighed

# The size of several coefficients has a curved boundary, which is slow to integrate finely.
_SIZES_RTOL = 0.02


@takes_options(without=["alternative", "standardize"])
def rank(
    res: Any,
    params: Iterable[str] | Mapping[str, str | Iterable[str]] | None = None,
    absolute: bool = True,
    *,
    standardize: bool | Literal["delta"] | None = None,
    **options: Any,
) -> Ranking:
    """Weigh, for each predictor, the evidence that it matters most.

    Predictors are ranked by size: the standard deviation of their part of the linear predictor,
    which for a single column is the absolute standardized coefficient. A factor, a spline or a
    polynomial is one predictor, and an interaction counts for what its lower-order terms leave.
    Rescaling, centring or recoding a variable therefore changes nothing.

    The rows cover everything, so there is no `alternative`, and `prior_weights` has one weight a
    predictor. Where a predictor has several coefficients, `rtol` defaults to 0.02.

    Parameters
    ----------
    res : statsmodels results or Estimates
        The fit.
    params : list of str or dict, optional
        The predictors to rank, from 2 to 200. The default is all, without intercepts, terms
        such as ``ar.L1`` and what the fit cannot test. A dict makes each set of names one, as in
        ``{"family": ["single", "poverty"], "urban": "urban"}``.
    absolute : bool, default True
        If False, the most positive coefficient comes first. Each predictor then needs to be
        a single column.
    standardize : bool or "delta", optional
        The default standardizes wherever the fit has a design matrix with predictors. False ranks
        the raw coefficients, each on its own, as for `Estimates`. ``"delta"`` also carries the
        sampling error of the standard deviations, as bain does.
    {options}

    Returns
    -------
    Ranking
        A test indexed by predictor, which also has ``sizes``, ``rank_probabilities``,
        ``pairwise`` and ``orders()``.

    Examples
    --------
    >>> import statsmodels.api as sm
    >>> import statsmodels.formula.api as smf
    >>> import statsmodels_hyptest as ht
    >>> data = sm.datasets.statecrime.load_pandas().data
    >>> res = smf.ols("murder ~ poverty + single + urban + hs_grad", data).fit()
    >>> ht.rank(res).pmp.idxmax()
    'single'
    """
    res = derived_estimates(res) or res
    if standardize is None:
        standardize = not isinstance(res, Estimates) and standardizes(open_fit(res))
    absolute = read_flag("absolute", absolute)
    source = read_source(res, read_options(options | {"standardize": standardize}))
    if source.options.alternative == "unconstrained":
        raise ValueError("alternative does not apply to rank: one predictor is always the largest.")
    chosen = source.options._replace(alternative=None)
    predictors, left_out = chosen_predictors(source, params, absolute)
    estimates, predictors = in_coordinates(source, predictors, absolute)
    labels = [each.label for each in predictors]
    contest = Contest(tuple(predictors), absolute, row_weights(chosen.prior_weights, labels))
    if contest.has_sizes and "rtol" not in options:
        chosen = chosen._replace(rtol=_SIZES_RTOL)
    prior, rng = shared_prior(contest, estimates, chosen), np.random.default_rng(chosen.rng)
    with progress_bar("Ranking", "points") as progress:
        masses = weighed(contest, estimates, prior, chosen, rng, progress)
    fit, floor = masses[0], FLOOR if contest.has_sizes else -np.inf
    # A fit that is reported only as a bound gives no cause for a warning.
    shown = Mass(*floored(*fit[:2], floor)[:2], *floored(*fit[2:], floor)[:2])
    warn_if_inaccurate(shown, masses[1], labels, chosen, stacklevel=2)
    kept, seed = seeded(chosen, rng), int(rng.integers(2**63))
    cautions = _cautions(source.fit, estimates, contest)
    return Ranking(estimates, kept, contest, prior, masses, seed, left_out, cautions=cautions)


def _cautions(fit: Fit | None, estimates: Estimates, contest: Contest) -> Cautions:
    """Return the cautions on raw coefficients; the extremes of the SDs show unlike units best."""
    if estimates.standardized or estimates.predictor_sd is None:
        return Cautions()
    by_sd = contest.in_order(np.argsort(estimates.predictor_sd).tolist())
    return cautions_for(fit, estimates, [largest("", by_sd), largest("", by_sd[::-1])])
